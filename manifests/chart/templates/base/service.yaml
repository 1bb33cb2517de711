{{ include "paasgate.service" (list . "paasgate") }}
