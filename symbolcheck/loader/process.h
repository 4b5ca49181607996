/* What the loader would do: starting a program, and dlopen() with RTLD_NOW. Nothing is run. */
#ifndef GT_LOADER_PROCESS_H
#define GT_LOADER_PROCESS_H
#include "symbolcheck/loader/interpreter.h"
#include "symbolcheck/loader/loaded.h"
#include "symbolcheck/loader/symbols.h"
#include "symbolcheck/loader/system.h"

/** Something that stops a load. */
struct gt_obstacle {
	const char *name; /**< Of the library, version or symbol. */
	struct gt_loaded_dso *needed_by;
	const struct gt_reference *reference; /**< For a symbol. */
	struct gt_loaded_dso *provider;	      /**< For a version: the library that lacks it. */
	char *broken;			      /**< For a library: why the file found is unusable. */
	struct gt_loaded_dso *foreign;	      /**< Or a file for another machine. Owned. */
};

/** One dlopen(), or the start of the program. */
struct gt_load {
	struct gt_simulated_process *process;
	struct gt_loaded_dso *top;
	GPtrArray *added; /**< Objects that the process did not have. */
	GPtrArray *scope; /**< The global scope, then `top` and all it needs, breadth first. */
	GHashTable *names;
	GPtrArray *missing_libraries, *missing_versions, *missing_symbols; /**< Of gt_obstacle. */
	unsigned globals_before; /**< Private: the length of the global scope before it was kept. */
	GPtrArray *assumed;	 /**< System libraries that are absent but assumed to exist. */
};

struct gt_simulated_process {
	struct gt_system *system;
	struct gt_machine machine;
	const struct gt_interpreter *interpreter;
	char **environment;	       /**< Borrowed. */
	struct gt_loaded_dso *program; /**< NULL if it is not known. */
	GPtrArray *loads;	       /**< The start, and each dlopen() that was kept. */
	GPtrArray *objects, *global;
	char *site; /**< Where a wheel would be installed, beside other packages; or NULL. */
	const char *const *bundles; /**< Directories there whose libraries count as loaded. */
	bool assumes_system;	    /**< The machine's C and C++ libraries are not at hand. */
	bool assumes_python;	    /**< The Python interpreter is not at hand. */
};

/** An empty process. */
struct gt_simulated_process *
gt_simulated_process_new(struct gt_system *system, struct gt_machine machine, char **environment);
void gt_simulated_process_free(struct gt_simulated_process *process);
typedef struct gt_simulated_process gt_simulated_process;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_simulated_process, gt_simulated_process_free)

/** Start the program @p owned, with LD_PRELOAD. NULL stands for one that links only libc. */
struct gt_load *gt_simulated_process_start(struct gt_simulated_process *process,
					   struct gt_loaded_dso *owned);

/** Map @p owned and all it needs, without changing the process. */
struct gt_load *gt_simulated_process_dlopen(struct gt_simulated_process *process,
					    struct gt_loaded_dso *owned);

/** Undo every gt_simulated_process_keep() but the first @p loads, which count the start. */
void gt_simulated_process_rewind(struct gt_simulated_process *process, unsigned loads);

/** Keep what the load @p owned has mapped. With @p is_global, this is RTLD_GLOBAL. */
void gt_simulated_process_keep(struct gt_load *owned, bool is_global);

void gt_load_free(struct gt_load *load);
typedef struct gt_load gt_load;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_load, gt_load_free)

/** The object, old or new, that goes by @p name; or NULL. */
struct gt_loaded_dso *gt_load_find(const struct gt_load *load, const char *name);

#endif
