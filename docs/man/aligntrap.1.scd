aligntrap(1)

# NAME

aligntrap - list every unaligned access of an ARM program in one run

# SYNOPSIS

*aligntrap* [_OPTION_...] [--] _COMMAND_...++
*aligntrap* [_OPTION_...] *-p* _PID_++
*aligntrap explain* [*--binary* _FILE_]... [*--maps* _FILE_] [*--root* _IMAGE_] (_FILE_ | -)++
*aligntrap selftest*

# DESCRIPTION

aligntrap follows a program with its threads and children. At each alignment fault it notes
the site, carries out the access and lets the program go on. Exclusives and atomics cannot be
emulated, so their signal is delivered. It uses ptrace, or a preloaded handler where there is
none. On x86 an ARM program runs under qemu-user, and a native one is not run.

The report on a command goes to standard error, and all others to standard output.

*explain* decodes the traps in a dmesg, syslog, journal, Android log or gdb session, on any host.
The file may be compressed.

*selftest* shows which unaligned accesses this machine traps, fixes or lets pass.

# OPTIONS

*-p*, *--pid* _PID_
	Watch a running process until it ends, or until SIGINT or SIGTERM.

*-o*, *--output* _FILE_
	Write the report to _FILE_; as JSON if its name ends in .json. _-_ is standard output.

*--root* _IMAGE_
	Run the command under qemu-user with the files of _IMAGE_, a directory or an archive. A
	program that _IMAGE_ lacks is taken from this machine. For *explain*: where the files are
	that the maps or the log name.

*--cpu* _MODEL_
	Run the command under qemu-user as this processor, such as cortex-a15 or arm1176.

*--env* _NAME_=_VALUE_
	Set a variable for the command. With *--root* it inherits none.

*--first*
	Stop at the first site. A command gets the signal, and all that it started is killed. With
	*-p* the access is carried out and the process let go.

*--trap-all*
	Set /proc/cpu/alignment to 4, to see what a 32-bit kernel would fix silently. This needs
	root, and any other program that relies on those fixes gets SIGBUS meanwhile. The mode is
	restored even if aligntrap is killed.

*--override-handler*
	Emulate even if the program has a SIGBUS handler, as Python's faulthandler is.

*--max-hits* _N_
	Rewrite a site in memory after _N_ hits, so that it stops trapping; 0 for never. The default
	is 25 where the kernel logs each fault and 1000 elsewhere. With *-p* it is 0, since a
	rewritten site stays so.

*--preload*
	Use the preloaded handler even where ptrace works.

*--timeout* _SECONDS_
	Kill the command, or let the process go, after this long.

*--binary* _FILE_
	A program or library in which *explain* looks for the instruction, to name its function.

*--maps* _FILE_
	A copy of /proc/_PID_/maps from the run that the log is about.

*--strict*
	Exit 1 on warnings too: logged accesses that the kernel can fix.

*--json*, *--help*, *--version*
	Report as JSON; print the options; print the version.

# ENVIRONMENT

*NO_COLOR*
	If not empty, no colour is used. There is none outside a terminal either.

# EXIT STATUS

0 nothing wrong, 1 an unaligned access was found, 2 bad usage, 3 could not inspect, 4 nothing
found but the evidence is incomplete. The command's own status is in the report.

# NOTES

No real ARM hardware was used in testing: the kernels were real, and the processors QEMU's.

# SEE ALSO

*graphtop*(1), and docs/aligntrap.md in the source for findings, JSON and limits.
