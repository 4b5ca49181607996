/* How a plugin or a runtime was built, as far as its files tell. */
#ifndef GT_FINGERPRINT_H
#define GT_FINGERPRINT_H
#include "common/installed/installation.h"
#include "symbolcheck/loader/process.h"

enum gt_trait {
	GT_TRAIT_RUNTIME,
	GT_TRAIT_PROTOBUF,
	GT_TRAIT_ABSEIL,
	GT_TRAIT_STRING_ABI,
	GT_TRAIT_STANDARD,
	GT_TRAIT_COMPILER,
	GT_TRAITS,
};

extern const struct gt_trait_name {
	const char *key, *label;
} gt_trait_names[GT_TRAITS];

/** The value and the evidence are both NULL for a trait that is not known. */
struct gt_fingerprint {
	char *values[GT_TRAITS], *evidence[GT_TRAITS];
	char *requirement; /**< The plugin's pip requirement, if the runtime does not meet it. */
};

void gt_fingerprint_plugin(const struct gt_installation *installation,
			   const struct gt_loaded_dso *plugin, struct gt_fingerprint *ret);
void gt_fingerprint_runtime(const struct gt_installation *installation,
			    const struct gt_loaded_dso *core, struct gt_fingerprint *ret);
void gt_fingerprint_clear(struct gt_fingerprint *fingerprint);

/** The directory for -I in which @p installation has @p header, or NULL. */
char *gt_installation_include_directory(const struct gt_installation *installation,
					const char *header);

#define GT_PROTOBUF_HEADER "google/protobuf/stubs/common.h"
#define GT_ABSEIL_HEADER "absl/base/config.h"

#endif
