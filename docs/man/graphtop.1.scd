graphtop(1)

# NAME

graphtop - tell why a TensorFlow or PyTorch job hangs

# SYNOPSIS

*graphtop* [*top*] [*--interval* _SECONDS_] [*--patience* _SECONDS_] [*--socket-only*] [_TARGET_...]++
*graphtop why* [*--watch* _SECONDS_] [*--patience* _SECONDS_] [*--socket-only*] [*--strict*] [*--dot* | *--trace*] [_TARGET_...]++
*graphtop watch* [*--interval* _SECONDS_] [*--patience* _SECONDS_] [*--report* _FILE_] [*--metrics* _FILE_] [*--exec* _COMMAND_] _PID_...++
*graphtop stacks* _TARGET_...++
*graphtop snapshot* [*--watch* _SECONDS_] [*--socket-only*] [*-o* _FILE_] [*--job*] [*--details*] (*--all* [*--allow-empty*] | _PID_...)++
*graphtop collect* (*--ssh* _NODESET_ | *--slurm* _JOB_ | *--kube* _SELECTOR_) [_COLLECT OPTIONS_] *-o* _DIR_++
*graphtop list*++
*graphtop run* [*--timeout* _SECONDS_] [*--report* _FILE_] [--] _COMMAND_...++
*graphtop kernels* [*--all*] [*--strict*] [_QUESTION OPTIONS_] [_RUNTIME OPTIONS_ | *--registry* _FILE_] _MODEL_++
*graphtop kernels* [*--all*] [*--strict*] [*--socket-only*] (_PID_ | _CORE_ | _SNAPSHOT_)++
*graphtop registry* [_RUNTIME OPTIONS_] [*-o* _FILE_]++
*graphtop registry* *--diff* [*--all*] _A_ _B_

# DESCRIPTION

graphtop reads running processes without running code in them. It needs the same
permission as a debugger, unless the job was started by *graphtop run*.

A _TARGET_ is a pid, a snapshot, a directory of snapshots, a file with gdb's *bt* or *thread apply all bt*,
a core file from the kernel or from
*gcore*(1), or *-* for any of those files on standard input. A file may be compressed with gzip, zstd, xz,
lz4 or bzip2. Write a file whose name is a number as _./NAME_.

# COMMANDS

*top*
	The default. Show the job live on a terminal, or with no _TARGET_ choose one. *?* lists
	the keys. Without a terminal, or with *--json*, this is *why*.

*why*
	Say whether the job is hung, failing, busy, healthy or idle. For a hang, give the chain
	of waits, the process to blame and advice. A pid stands for its whole job on this host:
	launchers, loaders, the other tasks of the cluster, and whatever those wait for. With no
	_TARGET_, take the user's only job, or list the jobs and exit with 2.
	For many hosts, fold like workers and name the odd one out. For a backtrace, say what
	kind of wait it shows and what to capture next.

*watch*
	Stay beside a running job, and print a line whenever its verdict changes. At a hang,
	write the report and a snapshot, and exit with 1; or with *--exec*, run _COMMAND_ and
	go on. Exit with 0 when the job ends. The job is never sent a signal.

*stacks*
	Show native and Python stacks, merged, with like threads folded.

*snapshot*
	Save what *why* and *stacks* need, as JSON Lines.

*collect*
	Save a snapshot of each of a job's hosts in _DIR_, which must be new or empty. A host
	that gives none becomes a gap. *why* and *top* merge the directory.

*list*
	List the processes on this host that have a framework or an instrumented
	runtime loaded, and what each is doing.

*run*
	Run _COMMAND_ with TensorFlow instrumented, in its child processes too. Standard
	input and output, signals and the exit status pass through.

*kernels*
	Say whether a runtime has a kernel for every node of _MODEL_, and for those that its
	optimiser will create. _MODEL_ is a GraphDef, a MetaGraph or a SavedModel, binary or
	text, or a _.tflite_ or _.onnx_ file. For a process, show the kernel that each node got.

*registry*
	Start a runtime in a child process and save its ops and kernels, so that models can
	be checked elsewhere.

# OPTIONS

*--watch* _SECONDS_
	The longest time spent telling a stall from progress. The default is 2; 0 takes
	a single look.

*--patience* _SECONDS_
	How long a wait that might still end must have lasted to count as hung. The default
	is 300. Until then the verdict is *unknown*.

*--interval* _SECONDS_
	How often *top* looks for a change. The default is 1. For *watch*, the time between
	two samples; the default is 2, or up to 20 for a large job.

*--metrics* _FILE_
	Keep the verdict, the findings, their suspects and the age of the oldest stall in
	_FILE_, in Prometheus's text format.

*--exec* _COMMAND_
	Run this with _/bin/sh_, once for each hang. It gets *GRAPHTOP_FINDING*,
	*GRAPHTOP_SUMMARY*, *GRAPHTOP_SUSPECTS*, *GRAPHTOP_REPORT* and *GRAPHTOP_SNAPSHOT*.

*--root* _IMAGE_
	With *top*, *why*, *stacks* and *snapshot*: also look for the target's libraries and
	debug files in _IMAGE_, a directory, archive or disk image. For a core from another machine.

*--debuginfod*
	Download missing libraries and symbols from the servers in *DEBUGINFOD_URLS*, with
	*debuginfod-find*(1). Without this, no server is asked.

*--dot*
	Print the wait graph for Graphviz.

*--trace*
	Print an instrumented job's recent steps in the Chrome trace format.

*--details*
	Also save idle graphs, every node's attributes, and the registered kernels.

*--socket-only*
	Ask the instrumented runtime's socket, and do not read memory.

*--timeout* _SECONDS_
	When no step has finished for this long, report why and end the job. 0 is never.

*--report* _FILE_
	Write the diagnosis to _FILE_ however the job ends; as JSON with *--json* or if
	its name ends in _.json_. The default is standard error, on a timeout only;
	_-_ is standard output. *watch* writes it at a hang only, by default to standard
	output. Its snapshot is _FILE.snapshot_, or else _graphtop-PID.snapshot_.

*--strict*
	Exit with 1 on a warning too.

*-o*, *--output* _FILE_
	Save to _FILE_, whole or not at all; a snapshot with mode 0600. The default is standard output.

*--job*
	Also save the processes that *why* would read.

*--all*
	Save every process on this host that has a framework, and the rest of their jobs.
	With *kernels* and *registry*, list everything instead of a summary.

*--allow-empty*
	With *snapshot --all*, a host that has no such process is no error.

*--registry* _FILE_
	Check the model against what *registry* saved, and start no runtime.

*--diff*
	Show what each of the saved registries _A_ and _B_ lacks of the other. Any difference
	gives exit status 1.

*--json*
	Print the report as JSON. A snapshot always is.

*--help*, *--version*
	Print that and exit.

# COLLECT OPTIONS

*--ssh* _NODESET_
	Reach these hosts, such as _w[0-63]_, through *clush*(1).

*--slurm* _JOB_
	Reach this job's nodes through *srun*(1).

*--kube* _SELECTOR_
	Reach the pods with these labels through *kubectl exec*. This has not been tested on a
	real cluster.

*--namespace* _NAME_, *--container* _NAME_
	The pods' namespace, and the container to enter.

*--remote* _PATH_
	Where graphtop is on the hosts. The default is to look on their *PATH*.

*--timeout* _SECONDS_
	Make gaps of the hosts that have not answered after this long in all. The default is
	60 plus the watch.

*--fanout* _N_
	Ask this many hosts at once, at most 256. The default is 64.

*--watch*, *--details* and *--socket-only* are passed on to each host.

# RUNTIME OPTIONS

*--against* _RUNTIME_
	A Python, the prefix of an environment, a package directory, or a library or program
	that exports TensorFlow's C API. For LiteRT and ONNX Runtime it must lead to a Python,
	which also loads the model. The default is the *python3* on *PATH*.

*--framework* _NAME_
	Which of several runtimes in a Python: *tensorflow*, *litert*, *ai-edge-litert*,
	*tflite-runtime*, *tf.lite* or *onnxruntime*. The default is that of the model, or
	else the first of these that is installed.

*--env* _NAME_=_VALUE_
	Start the runtime with this variable. May be repeated.

*--plugin* _SO_
	Load this library of ops, or delegate of LiteRT, first. May be repeated. A saved registry cannot load it:
	unless that was saved with it, a missing op or kernel is then a gap.

*--root* _IMAGE_
	Run the runtime of this directory or archive under qemu-user. Give other paths as
	absolute paths inside it; _MODEL_ stays a path on this machine.

*--cpu* _MODEL_
	The processor that QEMU emulates, such as *cortex-a53*.

*--no-import*
	Open a Python package's library without importing the package. That is quicker, and
	misses the ops that the import loads.

*--no-cache*
	Start the runtime even if its registry is in the cache, and do not keep the answer.

*--timeout* _SECONDS_
	Give up on a runtime that hangs. The default is 60, or 600 with *--root*.

# QUESTION OPTIONS

*--fetch* _TENSOR_
	Check only what this output needs. May be repeated.

*--feed* _TENSOR_
	With *--fetch*: this tensor is fed, so its inputs are not needed. May be repeated.

*--signature* _NAME_
	Check only what this signature needs. May be repeated.

*--tags* _TAG_,...
	Which graph of a SavedModel. The default is *serve*, or else the first.

*--device* _DEVICE_
	Put every node on this device, such as *CPU* or *GPU:1*. For an ONNX model, the
	execution providers in order, such as *CUDA,CPU*. The other question options are
	for TensorFlow only.

*--soft-placement*
	Let nodes move to another device, as *allow_soft_placement* does.

# EXIT STATUS

*0*
	Nothing is wrong.

*1*
	A problem was found.

*2*
	Bad usage.

*3*
	A target or model could not be read, a runtime crashed or hung, or the output could not be written.

*4*
	Nothing was found, but the evidence is incomplete, or a wait may still end.

*run* exits with the command's status, or with *124* on a timeout, *125* if it could
not start, *126* if the command cannot be executed and *127* if it is not found.

# ENVIRONMENT

*GRAPHTOP_CACHE_DIR*
	Where *kernels* and *registry* keep the answers of runtimes, instead of
	_$XDG_CACHE_HOME/graphtop_. If it is empty, none are kept.

*GRAPHTOP_DIR*
	Where instrumented processes put their sockets, instead of _/tmp/graphtop-UID_.

*GRAPHTOP_SLOTS_MB*
	How much an instrumented process may use for its graphs and steps. The default is 64.

*NO_COLOR*
	If not empty, no colour is used. There is none outside a terminal either.
