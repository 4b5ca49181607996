#ifndef GT_OPCHECK_REGISTERED_H
#define GT_OPCHECK_REGISTERED_H
#include "common/base/json.h"
#include "symbolcheck/causes/plugin.h"

/** The "ops" and "kernels" that really loading a plugin added; NULL if that is not known. */
json_t *gt_registered_json(const struct gt_plugin_result *result);

#endif
