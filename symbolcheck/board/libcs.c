#include "symbolcheck/board/libcs.h"

#include "symbolcheck/loader/musl.h"

/* Takes ownership of @p process, and keeps it if its C library is there. */
static void add_if_present(GPtrArray *libcs, struct gt_simulated_process *process)
{
	gt_simulated_process_start(process, NULL);
	if (process->assumes_system)
		gt_simulated_process_free(process);
	else
		g_ptr_array_add(libcs, process);
}

GPtrArray *gt_libcs_find(struct gt_system *system, const struct gt_board *board, char **environment)
{
	static const struct gt_machine machines[] = {
		{ EM_AARCH64, ELFCLASS64, ELFDATA2LSB, 0 },
		{ EM_ARM, ELFCLASS32, ELFDATA2LSB, EF_ARM_ABI_FLOAT_HARD },
		{ EM_ARM, ELFCLASS32, ELFDATA2LSB, EF_ARM_ABI_FLOAT_SOFT },
		{ EM_X86_64, ELFCLASS64, ELFDATA2LSB, 0 },
		{ EM_386, ELFCLASS32, ELFDATA2LSB, 0 },
		{ EM_RISCV, ELFCLASS64, ELFDATA2LSB, 0 },
	};
	GPtrArray *libcs =
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_simulated_process_free);
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		if (!gt_board_cpu(board, &machines[i]))
			continue;
		add_if_present(libcs, gt_simulated_process_new(system, machines[i], environment));
		// A system with glibc may have musl beside it.
		if (gt_interpreter_of(system, &machines[i], NULL)->musl_path)
			continue;
		struct gt_simulated_process *second =
			gt_simulated_process_new(system, machines[i], environment);
		second->interpreter =
			gt_interpreter_of(system, &machines[i], gt_musl_loader(&machines[i]));
		add_if_present(libcs, second);
	}
	return libcs;
}

struct gt_simulated_process *gt_libcs_choose(const GPtrArray *libcs, const struct gt_dso *object)
{
	struct gt_simulated_process *found = NULL;
	gt_each(struct gt_simulated_process, process, libcs)
		if (gt_machine_matches(&process->machine, &object->machine) &&
		    (!found ||
		     (process->interpreter->musl_path && gt_dso_libc(object) == GT_LIBC_MUSL)))
			found = process;
	return found;
}
