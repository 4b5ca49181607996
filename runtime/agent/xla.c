#include "runtime/agent/xla.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/installed/agent.h"

enum {
	TOO_OLD = 0,
	TOO_NEW = 1000,
};

/* A module that claims to come from a StableHLO of the future. */
static const char future_module[] = "ML\xefR\x0dStableHLO_v99.0.0";

/* A main() that returns 0.0, as StableHLO 0.9.0. Some releases read the module before its version.
 */
static const char valid_module[] =
	"ML\357R\001StableHLO_v\060\056\071\056\060\000\001\027\005\001\003\001\003\005\003\007"
	"\007\011\013\003\073\045\007\001\033\013\023\063\013\013\013\013\013\023\023\013\023"
	"\023\003\013\013\013\013\013\037\003\007\017\023\007\002\213\005\015\027\001\003\003"
	"\003\013\007\033\011\035\013\033\015\037\017\041\005\017\005\021\005\023\005\025\005"
	"\027\027\001\003\025\003\003\025\043\005\031\027\001\003s\027\001\005\005\003\001\043"
	"\003\035\033\035\035\037\001\011\000\000\000\000\051\001\005\021\001\003\001\011\004"
	"\067\005\001\020\003\007\003\001\005\003\021\021\005\007\003\003\011\005\003\027\023"
	"\003\001\007\004\031\003\001\006\003\001\005\001\000B\002\037\017\013\015\037\023\025"
	"\035\025\005\025\031\021\017\013\021builtin\000vhlo\000module\000func_v\061\000constan"
	"t_v\061\000return_v\061\000\055\000arg_attrs\000function_type\000res_attrs\000sym_name"
	"\000sym_visibility\000value\000main\000public\000";

struct tf_output {
	void *operation;
	int index;
};

/* Returns NULL if the runtime has no such op. */
static void *add_node(void *api, void *graph, int64_t version, void *status)
{
	void *(*begin)(void *, const char *, const char *) = dlsym(api, "TF_NewOperation");
	void (*set_inputs)(void *, const void *, int) = dlsym(api, "TF_AddInputList");
	void (*set_int)(void *, const char *, int64_t) = dlsym(api, "TF_SetAttrInt");
	void (*set_text)(void *, const char *, const void *, size_t) =
		dlsym(api, "TF_SetAttrString");
	void (*set_proto)(void *, const char *, const void *, size_t, void *) =
		dlsym(api, "TF_SetAttrValueProto");
	void *(*finish)(void *, void *) = dlsym(api, "TF_FinishOperation");
	if (!begin || !set_inputs || !set_int || !set_text || !set_proto || !finish)
		return NULL;
	void *node = begin(graph, "XlaCallModule", "probe");
	set_inputs(node, NULL, 0);
	set_int(node, "version", version);
	if (version == TOO_OLD || version == TOO_NEW)
		set_text(node, "module", valid_module, sizeof valid_module - 1);
	else
		set_text(node, "module", future_module, sizeof future_module);
	// The AttrValues list { type: DT_FLOAT }, list { shape {} } and list { s: "CPU" }.
	set_proto(node, "Tout", "\x0a\x02\x30\x01", 4, status);
	set_proto(node, "Sout", "\x0a\x02\x3a\x00", 4, status);
	set_proto(node, "platforms", "\x0a\x05\x12\003CPU", 7, status);
	return finish(node, status);
}

/* Nothing is freed: the process is about to end. */
void gt_agent_write_xla_refusals(void *api, void *options, int fd)
{
	// The last is a version that is taken, so that the runtime goes on to read the module.
	static const int64_t versions[] = { TOO_OLD, TOO_NEW, 9 };
	void *(*new_status)(void) = dlsym(api, "TF_NewStatus");
	const char *(*message)(void *) = dlsym(api, "TF_Message");
	void *(*new_graph)(void) = dlsym(api, "TF_NewGraph");
	void *(*new_session)(void *, void *, void *) = dlsym(api, "TF_NewSession");
	void (*run)(void *, void *, void *, void *, int, const struct tf_output *, void **, int,
		    void *, int, void *, void *) = dlsym(api, "TF_SessionRun");
	for (size_t i = 0; run && i < sizeof versions / sizeof *versions; i++) {
		void *status = new_status(), *graph = new_graph(), *result = NULL;
		const struct tf_output output = { add_node(api, graph, versions[i], status), 0 };
		void *session = output.operation ? new_session(graph, options, status) : NULL;
		if (!session)
			return;
		run(session, NULL, NULL, NULL, 0, &output, &result, 1, NULL, 0, NULL, status);
		for (const char *line = message(status); *line; line += strspn(line, "\n")) {
			int length = (int)strcspn(line, "\n");
			dprintf(fd, GT_FACT_XLA_REFUSAL " %.*s\n", length, line);
			line += length;
		}
	}
}
