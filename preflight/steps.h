/* The steps of a preflight. Each adds what it finds to the preflight's report. */
#ifndef GT_PREFLIGHT_STEPS_H
#define GT_PREFLIGHT_STEPS_H
#include "alignment/survey.h"
#include "inspector/kernels/registry.h"
#include "preflight/preflight.h"
#include "symbolcheck/causes/batch.h"

/** Read the models and the saved registry. */
bool gt_preflight_read_models(struct gt_preflight *preflight, GError **error);

/** Whether there is a model of @p family, and no saved registry for it. */
bool gt_preflight_needs_registry(const struct gt_preflight *preflight, enum gt_model_family family);

/** @p dumped is the registry of the TensorFlow that was started, or NULL. */
bool gt_preflight_check_models(struct gt_preflight *preflight, const struct gt_registry *dumped,
			       GError **error);

/** Find the runtime and predict whether each plugin will load, without running anything. */
void gt_preflight_find_runtime(struct gt_preflight *preflight);

/** Start the runtime if that was asked for, then report on the plugins and the models. */
bool gt_preflight_check_runtime(struct gt_preflight *preflight, GError **error);

void gt_preflight_run_smoke_commands(struct gt_preflight *preflight);

/** Run @p words, and report on them as @p command of the file @p path. False if that was not
 * possible. */
bool gt_preflight_try(struct gt_preflight *preflight, char **words, const char *command,
		      const char *path);

/** Import each package that has extensions, and add a few words about that to @p ran. */
void gt_preflight_import_extensions(struct gt_preflight *preflight, GPtrArray *ran);

/** Run the checks that only the board itself can answer. */
void gt_preflight_check_device(struct gt_preflight *preflight);

/** Run the command @p words in the image, with aligntrap's handler watching it. */
struct gt_survey *gt_preflight_run_in_image(struct gt_preflight *preflight, char **words,
					    char **environment, GError **error);

/** The page size to give qemu-user. It is 0 for 4 KiB, and with a gap if QEMU cannot take it. */
unsigned gt_preflight_page_size(const struct gt_preflight *preflight,
				const struct gt_machine *machine);

/** A finding if the @p output of what is called @p name blames the page size; else NULL. */
struct gt_finding *gt_preflight_explain_page_size(const struct gt_preflight *preflight,
						  const char *name, const char *output);

/** A finding that names the illegal instruction at @p site, and the feature that it needs. If only
 * the emulator lacks that, it is a note, with a gap. */
struct gt_finding *gt_preflight_explain_illegal(const struct gt_preflight *preflight,
						const struct gt_site *site);

/**
 * QEMU's models of ARMv8.0 all have the cryptographic instructions. Where the board lacks them,
 * make them trap in our copy of the files that use them unchecked.
 */
bool gt_preflight_plant_traps(struct gt_preflight *preflight, GError **error);

/** Start the runtime and open @p plugin, which may be NULL, to see which instruction is illegal. */
struct gt_finding *gt_preflight_find_illegal(struct gt_preflight *preflight, const char *plugin);

#endif
