/* The profile of the machine that this runs on. */
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/rootfs/rootfs.h"
#include "symbolcheck/board/profile.h"

static bool runs_32_bits(void)
{
	int before = personality(PER_LINUX32);
	return before >= 0 && personality((unsigned long)before) >= 0;
}

/* The nearest model that QEMU has, by what programs can tell apart. */
static const char *arm_model(const struct gt_board *board)
{
	if (board->architecture != 7)
		return board->architecture > 7	  ? "max"
		       : board->architecture == 6 ? "arm1176"
						  : "arm926";
	if (gt_board_has(board, "vfpv4"))
		return "cortex-a15";
	return gt_board_has(board, "neon") ? "cortex-a9" : "cortex-a9,neon=off";
}

static const char *arm64_model(const struct gt_board *board)
{
	if (gt_board_has(board, "sve") || gt_board_has(board, "i8mm"))
		return "max";
	return gt_board_has(board, "atomics") ? "cortex-a76" : "cortex-a72";
}

struct gt_board *gt_board_detect(GError **error)
{
	struct utsname system;
	uname(&system);
	g_autofree char *cpuinfo = NULL, *model = NULL;
	if (!g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, error))
		return NULL;
	if (!g_file_get_contents("/proc/device-tree/model", &model, NULL, NULL))
		model = gt_text_capture(cpuinfo, "^model name\\s*: (.*)");
	g_autofree char *features = gt_text_capture(cpuinfo, "^(?:Features|flags)\\s*: (.*?) *$");
	// Not from cpuinfo, where an ARM1176 claims to be version 7.
	g_autofree char *version = gt_text_capture(system.machine, "^armv(\\d+)");
	bool is_arm64 = g_str_equal(system.machine, "aarch64");
	struct gt_board seen = { .features = features ? features : "",
				 .architecture =
					 version ? (int)strtol(version, NULL, 10) : is_arm64 * 8 };
	json_t *processors = json_object();
	if (is_arm64)
		gt_json_put(processors, "aarch64", json_string(arm64_model(&seen)));
	if (version || (is_arm64 && runs_32_bits()))
		gt_json_put(processors, "arm", json_string(arm_model(&seen)));
	if (!seen.architecture)
		gt_json_put(processors, system.machine, json_string("max"));
	if (g_str_equal(system.machine, "x86_64"))
		gt_json_put(processors, "i386", json_string("max"));
	return gt_board_new(json_pack("{ss si so so* so si so si}", "format", GT_BOARD_FORMAT,
				      "version", GT_BOARD_VERSION, "name",
				      gt_json_text(system.nodename), "description",
				      gt_json_text(model), "processors", processors, "architecture",
				      seen.architecture, "features", gt_json_text(seen.features),
				      "page_size", getpagesize()),
			    "this machine's profile", error);
}
