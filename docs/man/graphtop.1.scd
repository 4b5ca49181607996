graphtop(1)

# NAME

graphtop - tell why a TensorFlow job hangs

# SYNOPSIS

*graphtop why* [*--watch* _SECONDS_] [*--strict*] _TARGET_...++
*graphtop stacks* _TARGET_...++
*graphtop snapshot* [*--watch* _SECONDS_] [*-o* _FILE_] [*--job*] (*--all* | _PID_...)++
*graphtop list*

# DESCRIPTION

graphtop reads running processes without running code in them. It needs the same
permission as a debugger.

A _TARGET_ is a pid, a snapshot, a directory of snapshots, or *-* for a snapshot on
standard input. Write a file whose name is a number as _./NAME_.
*graphtop* _TARGET_ is *graphtop why* _TARGET_.

# COMMANDS

*why*
	Say whether the job is hung, busy, healthy or idle. For a hang, give the chain
	of waits, the process to blame and advice. Also reads the other tasks of the
	cluster on this host, and the job's children and pipe ends that a thread waits for.

*stacks*
	Show native and Python stacks, merged, with like threads folded.

*snapshot*
	Save what *why* and *stacks* need, as JSON Lines.

*list*
	List the processes on this host that have TensorFlow loaded, and what each is doing.

# OPTIONS

*--watch* _SECONDS_
	The longest time spent telling a stall from progress. The default is 2; 0 takes
	a single look.

*--strict*
	Exit with 1 on a warning too.

*-o*, *--output* _FILE_
	Save to _FILE_, with mode 0600, whole or not at all. The default is standard output.

*--job*
	Also save the processes that *why* would read.

*--all*
	Save every TensorFlow process on this host, and the processes that they wait for.

*--json*
	Print the report as JSON. A snapshot always is.

*--help*, *--version*
	Print that and exit.

# EXIT STATUS

*0*
	Nothing is wrong.

*1*
	A problem was found.

*2*
	Bad usage.

*3*
	A target could not be read, or the output could not be written.

*4*
	Nothing was found, but the evidence is incomplete.

# ENVIRONMENT

*NO_COLOR*
	If not empty, no colour is used. There is none outside a terminal either.
