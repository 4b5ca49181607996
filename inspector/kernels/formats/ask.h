/* Asking LiteRT or ONNX Runtime for its kernels, through the scripts in runtime/agent/python. */
#ifndef GT_KERNELS_FORMATS_ASK_H
#define GT_KERNELS_FORMATS_ASK_H
#include "common/installed/trial.h"
#include "inspector/kernels/formats/model.h"

/** A Python package that holds a runtime. */
struct gt_runtime_package {
	enum gt_model_family family;
	const char *choice; /**< For --framework. */
	const char *module;
	const char *name; /**< For people. */
};

struct gt_registry_request {
	struct gt_rootfs *root;
	const char *against; /**< As gt_installation_find() takes it. */
	char **settings;
	/** One of GT_FRAMEWORK_CHOICES. With NULL the models decide, or else what is installed. */
	const char *framework;
	struct gt_trial_options trial;
	/**
	 * NULL for a whole registry, or models of one family. LiteRT and ONNX Runtime are asked
	 * only about their ops, and then load each, which sets its `load_error`.
	 */
	const GPtrArray *models;
	const char *device;		   /**< As in struct gt_model_options. */
	const char *cache;		   /**< The directory in which answers are kept, or NULL. */
	void (*on_step)(const char *text); /**< Told before a slow start; may be NULL. */
};

/** The text of a file in runtime/agent/python. */
const char *gt_agent_script(const char *name);

/** The error is GT_ERROR_DENIED if the runtime is not to blame: it got no emulator, or too little
 * time. */
struct gt_registry *gt_registry_ask(const struct gt_installation *installation,
				    const struct gt_runtime_package *package,
				    const struct gt_registry_request *request, GError **error);

#endif
