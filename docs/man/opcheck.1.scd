opcheck(1)

# NAME

opcheck - tell whether a plugin will load or a module import, and if not, the cause and the fix

# SYNOPSIS

*opcheck* [_OPTION_]... _PLUGIN_...

*opcheck imports* [_OPTION_]... [_MODULE_...]

*opcheck explain* [_OPTION_]... (_FILE_ | - | _SYMBOL_)

# DESCRIPTION

*opcheck* works out from ELF files what glibc's loader will do when a runtime opens _PLUGIN_. It
runs nothing, so it works for any processor. _PLUGIN_ is a shared library, or a directory or wheel,
of which every library is checked.

*opcheck imports* tells from the files whether each _MODULE_ of a Python environment will import;
with none, every installed package that has native code. For a failure it names the library that is
used, where that came from, the copy that it hides, and the command that mends it.

*opcheck explain* ranks the causes of a pasted error, traceback or bare symbol. If the environment,
plugin or runtime that the text names is on this machine, it is looked at.

# OPTIONS

*--against* _RUNTIME_
	A Python executable, an environment prefix, a package directory, a wheel, a library or a
	program. For *imports*, it must lead to a Python. The default is the python3 on PATH.

*--env* _NAME_=_VALUE_
	A variable that the runtime starts with, such as LD_LIBRARY_PATH, LD_PRELOAD, PYTHONPATH or
	GLIBC_TUNABLES. May be repeated. Without *--root*, these add to the present environment.

*--root* _IMAGE_
	The root file system that holds _RUNTIME_: a directory, an archive or an image. An absolute
	_PLUGIN_ is looked for there first.

*--load*
	Also load each plugin, in its own copy of a child process, and list the ops and kernels that it
	registers. This runs the plugin's code. With *--root* it needs qemu-user. For
	*imports*: also import each module, in a child process of its own.

*--timeout* _SECONDS_
	The limit for the runtime's start, and for each load: 60 by default, 600 with *--root*.

*--plugin* _SO_
	For *explain*: the plugin, if it is not where the error says.

*--junit* _FILE_, *--sarif* _FILE_
	Also write that report. In JUnit, each library or module is a test and each gap a skipped test.

*--strict*
	Exit 1 for warnings too.

*--json*
	Print one JSON object.

*--help*, *--version*
	Print the usage, or the version.

# ENVIRONMENT

*NO_COLOR*
	If not empty, no colour is used. There is none outside a terminal either.

# EXIT STATUS

[[ *0*
:[ Every plugin loads, or every module imports.
|  *1*
:  One does not; or *explain* has a cause.
|  *2*
:  Bad usage.
|  *3*
:  A file or the runtime could not be read, or *ulimit -v* is too low; and nothing else is wrong.
|  *4*
:  Nothing is wrong, but the report has a gap.

# SEE ALSO

*graphtop*(1), *ld.so*(8), and docs/opcheck.md and docs/imports.md for the causes and the JSON fields.
