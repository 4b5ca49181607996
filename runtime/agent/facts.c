#include "runtime/agent/facts.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/installed/agent.h"
#include "runtime/agent/xla.h"

/* ConfigProto { gpu_options { allow_growth: true } }, or a session takes all of a GPU's memory. */
static const char allow_growth_config[] = "\x32\x02\x20\x01";

/* GraphDef { node { name: "n" op: "NoOp" attr { key: "z" value { b: true } } } } */
static const char unknown_attribute_graph[] =
	"\x0a\x12\x0a\x01n\x12\x04NoOp\x2a\x07\x0a\x01z\x12\x02\x28\x01";

/* Nothing is freed: the process is about to end. */
const char *gt_agent_write_facts(void *api, int fd)
{
	const char *(*version)(void) = dlsym(api, "TF_Version");
	void *(*new_status)(void) = dlsym(api, "TF_NewStatus");
	int (*code)(void *) = dlsym(api, "TF_GetCode");
	const char *(*message)(void *) = dlsym(api, "TF_Message");
	void *(*new_graph)(void) = dlsym(api, "TF_NewGraph");
	void *(*new_import_options)(void) = dlsym(api, "TF_NewImportGraphDefOptions");
	void (*import)(void *, const void *, void *, void *) = dlsym(api, "TF_GraphImportGraphDef");
	void *(*new_options)(void) = dlsym(api, "TF_NewSessionOptions");
	void (*configure)(void *, const void *, size_t, void *) = dlsym(api, "TF_SetConfig");
	void *(*new_session)(void *, void *, void *) = dlsym(api, "TF_NewSession");
	void *(*list_devices)(void *, void *) = dlsym(api, "TF_SessionListDevices");
	int (*count)(void *) = dlsym(api, "TF_DeviceListCount");
	const char *(*name)(void *, int, void *) = dlsym(api, "TF_DeviceListName");
	bool (*uses_onednn)(void) = dlsym(api, "_ZN10tensorflow12IsMKLEnabledEv");
	if (!version || !new_status || !code || !message || !new_graph || !new_import_options ||
	    !import || !new_options || !configure || !new_session || !list_devices || !count ||
	    !name)
		return "it does not export TensorFlow's C API";

	void *status = new_status(), *options = new_options();
	configure(options, allow_growth_config, sizeof allow_growth_config - 1, status);
	void *session = new_session(new_graph(), options, status);
	void *devices = code(status) == 0 ? list_devices(session, status) : NULL;
	if (!devices || code(status) != 0)
		return message(status);
	for (int i = 0; i < count(devices); i++)
		dprintf(fd, GT_FACT_DEVICE " %s\n", name(devices, i, status));

	// The second element makes room for TF_Buffer's deallocator field.
	const struct tf_buffer graph[2] = { { unknown_attribute_graph,
					      sizeof unknown_attribute_graph - 1 } };
	import(new_graph(), graph, new_import_options(), status);
	dprintf(fd, GT_FACT_IGNORES_UNKNOWN_ATTRS " %d\n", code(status) == 0);
	dprintf(fd, GT_FACT_ONEDNN " %d\n", uses_onednn && uses_onednn());
	gt_agent_write_xla_refusals(api, options, fd);
	dprintf(fd, GT_FACT_VERSION " %s\n", version());
	return NULL;
}
