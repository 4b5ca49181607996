/* The likely causes of a missing symbol, from its name alone. */
#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/names.h"

#define FRAMEWORK                                                                                  \
	"*tensorflow::*", "*tsl::*", "*xla::*", "*c10::*", "*at::*", "*torch::*", "*caffe2::*",    \
		"TF_*", "TFE_*", "aoti_torch_*"
#define PROTOBUF "google::protobuf::*", "* for google::protobuf::*", "*_2eproto*"
#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Likeliest first. A cause that matches twice keeps its first place. The globs are matched against
 * demangled names.
 */
static const struct guess {
	const char *const *globs;
	const char *id, *summary, *advice;
} guesses[] = {
	{ GLOBS(PROTOBUF), "hidden-by-runtime",
	  "The runtime may contain this symbol and not export it, as a monolithic build does.",
	  "If `nm` lists it in the runtime's library with a lower-case letter, use a runtime that "
	  "was built without `--config=monolithic`." },
	{ GLOBS(PROTOBUF), "protobuf-version-skew",
	  "The plugin may have been compiled with the headers of another protobuf than the "
	  "runtime's.",
	  "If `nm -D` lists other google::protobuf symbols there, but not this one, rebuild the "
	  "plugin with the runtime's own protobuf headers." },
	{ GLOBS("absl::lts_*", "* for absl::lts_*"), "absl-inline-namespace",
	  "The plugin was probably compiled with another release of Abseil than the runtime: the "
	  "release is part of the name.",
	  "Compile it with the Abseil headers in the runtime's include directory." },
	{ GLOBS("typeinfo for *", "vtable for *"), "not-linked",
	  "The plugin is probably not linked with the library that defines this class, such as "
	  "libtensorflow_framework.",
	  "Put that library on the link line after the object files; for TensorFlow, use "
	  "tf.sysconfig.get_link_flags()." },
	{ GLOBS("typeinfo for *"), "typeinfo",
	  "The library that defines the class may have been built without RTTI.",
	  "Compile the plugin with `-fno-rtti`." },
	{ GLOBS("*std::__1::*"), "cxx-library",
	  "The plugin was built with libc++, and runtimes for Linux use libstdc++.",
	  "Compile and link it with `-stdlib=libstdc++`." },
	{ GLOBS("*std::string_view*"), "string-view-std",
	  "The plugin was compiled as C++17, and the runtime may be C++14, where this is "
	  "absl::string_view.",
	  "Compile it with `-std=c++14`." },
	{ GLOBS("*absl::*string_view*"), "string-view-std",
	  "The plugin was compiled as C++14, and the runtime may be C++17, where this is "
	  "std::string_view.",
	  "Compile it with `-std=c++17`." },
	{ GLOBS("*cxx11*"), "cxx11-abi",
	  "The plugin uses the new std::string ABI, and the runtime may use the old one.",
	  "Compile it with `-D_GLIBCXX_USE_CXX11_ABI=0`." },
	{ GLOBS("*std::string[!_]*", "*std::string", "google::protobuf::*_string"), "cxx11-abi",
	  "The plugin uses the old std::string ABI, and the runtime may use the new one.",
	  "Compile it with `-D_GLIBCXX_USE_CXX11_ABI=1`." },
	{ GLOBS("*Gpu*", "*GPUDevice*"), "symbol-defined-nowhere",
	  "The plugin's own GPU code may not be linked into it.",
	  "Link in the object file that nvcc makes, and see that every type is instantiated "
	  "there." },
	{ GLOBS("TF_*", "TFE_*", "__atomic_*"), "not-linked",
	  "The plugin is probably not linked with the library that defines it.",
	  "Link it with libtensorflow_cc or libtensorflow for TF_ functions, and with `-latomic` "
	  "for __atomic_ ones." },
	{ GLOBS("Py*", "_Py*"), "runtime-version-skew",
	  "The plugin was probably built for another version of Python.",
	  "Rebuild it with this Python." },
	{ GLOBS(FRAMEWORK), "runtime-version-skew",
	  "The plugin may have been built for another version of the runtime.",
	  "Rebuild it against the installed runtime, or install the version that it was built "
	  "for." },
	{ GLOBS("*absl::lts_*"), "absl-inline-namespace",
	  "The runtime may have been built with another release of Abseil.",
	  "Compile the plugin with the Abseil headers in the runtime's include directory." },
	{ GLOBS("*"), "not-linked",
	  "The plugin may not be linked with the library that defines it.",
	  "Put that library on the link line, after the object files." },
	{ GLOBS("*"), "symbol-defined-nowhere",
	  "An object file may be missing from the plugin's link line.",
	  "Link with `-Wl,--no-undefined` to have the linker list what is lacking." },
};

enum {
	MOST_GUESSES = 4
};

void gt_dlerror_rank_causes(const char *symbol, GPtrArray *findings)
{
	g_autofree char *readable = gt_name_readable(symbol);
	g_autoptr(GHashTable) reported = g_hash_table_new(g_str_hash, g_str_equal);
	for (const struct guess *guess = guesses; guess < guesses + G_N_ELEMENTS(guesses);
	     guess++) {
		unsigned rank = g_hash_table_size(reported);
		if (rank < MOST_GUESSES && gt_glob_matches(readable, guess->globs) &&
		    g_hash_table_add(reported, (char *)guess->id))
			g_ptr_array_add(
				findings,
				gt_finding_printf(guess->id,
						  rank ? GT_SEVERITY_WARNING : GT_SEVERITY_ERROR,
						  g_strdup(guess->advice), "%s", guess->summary));
	}
}
