{{ include "paasgate.disruptionBudget" (list . "paasgate") }}
