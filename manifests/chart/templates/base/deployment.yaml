{{ include "paasgate.deployment" (list . "paasgate") }}
