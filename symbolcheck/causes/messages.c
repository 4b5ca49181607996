/* The errors of loaders and runtimes that name no symbol. */
#include <limits.h>
#include <string.h>

#include "common/base/paste_search.h"
#include "common/base/text.h"
#include "common/installed/op_packages.h"
#include "symbolcheck/causes/absent.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/known_libraries.h"

#define RUN_IMPORTS "Run `opcheck imports` in that environment"
#define RUN_KERNELS "Run `graphtop kernels MODEL --against PYTHON`"
#define GET_GLIBC "Start from an image with glibc, such as Debian's, or get a build for musl."

#define BUILT_FOR_NUMPY_1                                                                          \
	"An extension was built for NumPy 1, and NumPy 2 is installed.",                           \
		"Run `python -m pip install 'numpy<2'`, or install a build of the extension for "  \
		"NumPy 2. `opcheck imports` names it."
#define OPS_NOT_LOADED                                                                             \
	"The library of @ did not load, so its ops are missing, and the real error was "           \
	"swallowed. Most often, @ was built for another PyTorch.",                                 \
		"Run `opcheck imports @` in that environment: it gives the real error and the "    \
		"command that mends it."
#define NEEDS_FLEX                                                                                 \
	"The model has ops of TensorFlow itself, which need LiteRT's Flex delegate.",              \
		"Link that delegate, or convert the model without SELECT_TF_OPS. " RUN_KERNELS     \
		" to list those ops."
#define NEWER_ONNX                                                                                 \
	"The model was exported for a newer ONNX than this ONNX Runtime reads.",                   \
		"Install a newer ONNX Runtime, or export with a lower opset and IR "               \
		"version. " RUN_KERNELS " to compare them."

/* Earlier rows win. In a summary or advice, @ stands for the pattern's first field. */
static const struct message {
	const char *pattern, *id, *summary, *advice;
} messages[] = {
	{ "libtensorflow_framework.so%s: cannot open shared object file", "runtime-soname-skew",
	  "The plugin needs libtensorflow_framework.so@, which this TensorFlow does not have, or "
	  "has not loaded yet.",
	  "Import TensorFlow first. If that is done, rebuild the plugin against this TensorFlow." },
	{ "version `GLIBC_%w' not found (required by", "symbol-version",
	  "The library is built for glibc @ or later, and this system has an older one.",
	  "Use a newer system or image, or get a build for this one: a wheel that pip picks here, "
	  "or one built from source." },
	{ "' not found (required by", "symbol-version",
	  "The copy of a library that was loaded is older than the one that its user was linked "
	  "with.",
	  RUN_IMPORTS ", or `opcheck` on your own plugin, to see which copy is used and whether a "
		      "newer one is at hand." },
	{ "not defined in file %w with link time reference", "library-shadowed",
	  "The @ that was loaded is another release than its user was built for. Most often, a "
	  "copy on LD_LIBRARY_PATH hides the environment's own.",
	  "Try again after `unset LD_LIBRARY_PATH LD_PRELOAD`. " RUN_IMPORTS
	  " to see which copy is used." },
	{ "Error #15: Initializing %w, but found", "second-openmp",
	  "Two packages each brought their own OpenMP library, and @ refuses to be the second.",
	  "Install those packages from one source, either pip or conda, so that they share one "
	  "copy." },
	{ "wrong ELF class: ELFCLASS%d", "wrong-architecture",
	  "The library is @-bit, and the process is not.",
	  "Get or build it for the processor of the runtime." },
	{ "cannot allocate memory in static TLS block", "static-tls",
	  "Static thread-local storage has run out.",
	  "Load the library that the message names at the start, with LD_PRELOAD, or import what "
	  "needs it first. If it is your own, compile it with `-ftls-model=global-dynamic`." },
	{ "invalid ELF header", "library-unusable",
	  "The file is no Linux library: often a linker script, a Git LFS pointer or a build for "
	  "macOS.",
	  "Run opcheck on it to learn what it is." },
	{ ": file too short", "library-unusable",
	  "The file is empty, cut short, or a link that was copied as text.",
	  "Copy or download it again." },
	{ "cannot enable executable stack", "executable-stack",
	  "The library asks for an executable stack, which this system refuses.",
	  "Link it with `-Wl,-z,noexecstack`, or run `patchelf --clear-execstack` on it." },
	{ "File already exists in database: %w", "duplicate-proto",
	  "@ was registered twice with one protobuf.",
	  "Leave its .pb.cc out of the plugin, and use the runtime's." },
	{ "version %w of the Protocol Buffer runtime library", "protobuf-version-skew",
	  "Code that was generated for protobuf @ met another version of the library.",
	  "Generate and compile the plugin with the runtime's version of protobuf." },
	{ "op with name %w", "duplicate-op", "The op @ is registered twice.",
	  "Register it once: see that its REGISTER_OP is in one source file, and in one plugin." },
	{ "Error loading shared library ld-linux%w:", "wrong-libc",
	  "A library that is built for glibc was loaded by musl, the C library of Alpine.",
	  GET_GLIBC },
	{ "Error relocating %*: __%w: symbol not found", "wrong-libc",
	  "A library needs __@, which glibc has and musl, the C library of Alpine, lacks.",
	  GET_GLIBC },
	{ "Error relocating %*: %w: symbol not found", "dependency-version-skew",
	  "musl's loader found no @. The library was built for glibc, or for other versions of its "
	  "libraries.",
	  "Get the build for this release of Alpine, or start from an image with glibc." },
	{ "Error loading shared library %w: No such file", "library-not-found",
	  "musl's loader did not find @.",
	  "Install its package, which `apk search so:@` names. If a build for glibc needs it, "
	  "start from an image with glibc instead." },
	{ "libc.musl-%w: cannot open shared object file", "wrong-libc",
	  "A library that is built for musl, the C library of Alpine, was loaded by glibc.",
	  "Install the package again on this system, instead of copying it from Alpine." },
	{ "CPU ISA level is lower than required", "cpu-too-old",
	  "The library is marked as needing a higher x86-64 level than this processor has.",
	  "Get a build for older processors. In a virtual machine, pass the host's processor "
	  "through." },
	{ "compiled using NumPy 1.x cannot be run in", "numpy-abi", BUILT_FOR_NUMPY_1 },
	{ "_ARRAY_API not found", "numpy-abi", BUILT_FOR_NUMPY_1 },
	{ "Expected 96 from C header, got 88 from PyObject", "numpy-abi", BUILT_FOR_NUMPY_1 },
	{ "module compiled against API version %w but", "numpy-abi",
	  "An extension was built for a newer NumPy than the one that is installed.",
	  "Run `python -m pip install --upgrade numpy`." },
	{ "multiarray failed to import", "numpy-abi",
	  "An extension was built for another NumPy than the one that is installed.",
	  RUN_IMPORTS ": it names the extension and the NumPy that suits it." },
	{ "operator %w::%* does not exist", "extension-not-loaded", OPS_NOT_LOADED },
	{ "Couldn't load custom C++ ops. This can happen if your PyTorch and %w versions",
	  "extension-not-loaded", OPS_NOT_LOADED },
	{ "No such operator %w::", "extension-not-loaded", OPS_NOT_LOADED },
	{ "'_OpNamespace' '%w' object has no attribute", "extension-not-loaded", OPS_NOT_LOADED },
	{ "Op type not registered '%w'", "op-not-registered",
	  "The model uses the op @, which this TensorFlow does not have.",
	  "Load the library that defines it before the model, or use the TensorFlow that saved the "
	  "model. " RUN_KERNELS " to list all such ops." },
	{ "No OpKernel was registered to support Op '%w'", "kernel-missing",
	  "TensorFlow has the op @, but no kernel for these types on this device.",
	  RUN_KERNELS " to see which constraint fails." },
	{ "No registered '%w' OpKernel for", "kernel-missing",
	  "TensorFlow has the op @, but no kernel for these types on this device.",
	  RUN_KERNELS " to see which constraint fails." },
	{ "Didn't find op for builtin opcode '%w'", "op-not-registered",
	  "The model needs a version of @ that this LiteRT lacks. Most often, the converter is "
	  "newer than the interpreter.",
	  "Install a newer interpreter (ai-edge-litert), or convert with an older "
	  "TensorFlow. " RUN_KERNELS " to list all such ops." },
	{ "Select TensorFlow op(s), included in the given model", "op-not-registered", NEEDS_FLEX },
	{ "Regular TensorFlow ops are not supported by this interpreter", "op-not-registered",
	  NEEDS_FLEX },
	{ "Encountered unresolved custom op: %w", "op-not-registered",
	  "The model has a custom op that is not registered with this LiteRT interpreter: @",
	  "Register it, or load the delegate that the model was compiled for. " RUN_KERNELS
	  " to list all such ops." },
	{ "Could not find an implementation for %w(", "kernel-missing",
	  "ONNX Runtime has no kernel for @ with these types in this opset.",
	  RUN_KERNELS " to see which types it has." },
	{ "Fatal error: %w is not a registered function/op", "op-not-registered",
	  "The model uses the custom op @, which this ONNX Runtime does not have.",
	  "Register its library with SessionOptions.register_custom_ops_library(). " RUN_KERNELS
	  " to list all such ops." },
	{ "No Op registered for %w with domain_version", "op-not-registered",
	  "ONNX Runtime knows no op @ in the model's opset.",
	  "Export the model with a higher opset, or install a newer ONNX Runtime. " RUN_KERNELS
	  " to list all such ops." },
	{ "Unsupported model IR version", "runtime-version-skew", NEWER_ONNX },
	{ "support for models stamped with official released onnx opset", "runtime-version-skew",
	  NEWER_ONNX },
	// Last, as TensorFlow logs this for each of CUDA's libraries and then does without them.
	{ "cannot open shared object file", "library-not-found",
	  "The loader did not find a library, or found only one for another processor.",
	  "Install it, or put its directory in LD_LIBRARY_PATH. If the file is there, run opcheck "
	  "on it." },
};

static char *fill(const char *words, const char *field)
{
	GString *text = g_string_new(words);
	g_string_replace(text, "@", field, 0);
	return g_string_free(text, FALSE);
}

/* The last library that is not found: those before it may have been optional. */
static char *missing_library(const char *text)
{
	static const char *const format = ": cannot open shared object file";
	g_autoptr(gt_paste_search) search = gt_paste_search_new(&format, 1);
	const char *limit = text + strlen(text);
	struct gt_match match = { .fields = { { text, text } } };
	while (gt_paste_search_find(search, match.fields[0].end, limit, &match) != GT_ABSENT)
		;
	ptrdiff_t end = match.fields[0].start - text, start = end;
	while (start > 0 && end - start < NAME_MAX && !strchr(" /:'\"", text[start - 1]))
		start--;
	g_autoptr(GString) name = g_string_new_len(text + start, end - start);
	g_autofree char *on_own_line = gt_text_capture(name->str, "(?s).*^(lib.*)");
	if (on_own_line)
		g_string_assign(name, on_own_line);
	g_string_replace(name, "\n", "", 0);
	return GT_MATCHES(name->str, "lib*.so*") ? g_strdup(name->str) : NULL;
}

static void name_library(struct gt_finding *finding, const char *text)
{
	g_autofree char *name = missing_library(text);
	if (!name)
		return;
	int cuda = gt_library_cuda_version(name);
	const struct gt_framework_files *framework = gt_framework_files_of_library(name);
	char *advice =
		framework ? g_strdup_printf("Import %s first. If that is done, install the build "
					    "of the package that is made for this %s: one for GPUs "
					    "needs a %s for GPUs.",
					    framework->module, framework->name, framework->name)
			  : gt_absent_advice_by_name(name, 0);
	gt_text_replace(
		&finding->summary,
		cuda ? g_strdup_printf("The loader did not find %s. The package is built for CUDA "
				       "%d, which is not installed where the loader looks.",
				       name, cuda)
		     : g_strdup_printf("The loader did not find %s, or found only one for another "
				       "processor.",
				       name));
	if (advice)
		gt_text_replace(&finding->advice, advice);
}

static void name_package(struct gt_finding *finding, const char *op)
{
	const char *package = gt_op_package(op);
	if (!package)
		return;
	gt_finding_add_evidence(finding, "It comes with %s.", package);
	if (g_str_has_prefix(package, "the package "))
		gt_text_replace(&finding->advice,
				g_strdup_printf("Install %s for this TensorFlow, and import it "
						"before the model is loaded. " RUN_KERNELS
						" to list all such ops.",
						package));
}

/* Returns the earliest row that matches anywhere in @p text, or NULL. */
static const struct message *find_message(const char *text, struct gt_match *match)
{
	const char *formats[G_N_ELEMENTS(messages)], *end = text + strlen(text);
	for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
		formats[i] = messages[i].pattern;
	g_autoptr(gt_paste_search) search = gt_paste_search_new(formats, G_N_ELEMENTS(formats));
	const struct message *best = NULL;
	for (int row; (row = gt_paste_search_find(search, text, end, match)) != GT_ABSENT;
	     text = match->fields[0].start + 1) {
		best = &messages[row];
		gt_paste_search_narrow(search, (size_t)row);
	}
	return best;
}

struct gt_finding *gt_dlerror_explain(const char *text)
{
	struct gt_match match;
	const struct message *known = find_message(text, &match);
	if (!known)
		return NULL;
	g_autofree char *field = gt_match_text(&match, 1);
	g_autofree char *summary = fill(known->summary, field);
	struct gt_finding *finding = gt_finding_printf(known->id, GT_SEVERITY_ERROR,
						       fill(known->advice, field), "%s", summary);
	if (g_str_has_prefix(known->pattern, "cannot open"))
		name_library(finding, text);
	if (g_str_has_prefix(known->pattern, "Op type"))
		name_package(finding, field);
	return finding;
}
