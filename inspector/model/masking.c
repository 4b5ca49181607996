#include "inspector/model/masking.h"

#include <string.h>

#include "common/base/secrets.h"
#include "common/base/text.h"

static bool mask(char **text)
{
	char *masked = gt_secrets_mask(*text);
	bool has_changed = g_strcmp0(masked, *text) != 0;
	gt_text_replace(text, masked);
	return has_changed;
}

/* A URL from the command line often comes back as a node's file name, or in an error. */
static bool mask_if_url(char **text)
{
	return *text && strstr(*text, "://") && mask(text);
}

static bool mask_attributes(const GPtrArray *steps)
{
	bool has_changed = false;
	gt_each(struct gt_step, step, steps)
		gt_each(struct gt_node, node, step->nodes)
			gt_each(struct gt_attribute, attribute, node->attributes)
				has_changed |= mask_if_url(&attribute->value);
	return has_changed;
}

bool gt_process_mask_secrets(struct gt_process *process)
{
	bool has_changed = mask(&process->command);
	has_changed |= mask_attributes(process->steps);
	has_changed |= mask_attributes(process->failed_steps);
	has_changed |= mask_attributes(process->graphs);
	gt_each(struct gt_thread, thread, process->threads)
		has_changed |= thread->exception && mask(&thread->exception);
	gt_each(struct gt_failure, failure, process->failures)
		has_changed |= mask_if_url(&failure->message);
	return has_changed;
}
