# Run PROGRAM with OPTIONS. It must exit with STATUS, print STDOUT and STDERR (regular expressions),
# and leave no socket directory behind.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE)
set(ENV{TMPDIR} ${scratch})
separate_arguments(OPTIONS)
execute_process(COMMAND ${PROGRAM} ${OPTIONS} TIMEOUT 50
	RESULT_VARIABLE status OUTPUT_VARIABLE out ERROR_VARIABLE err)
file(GLOB left ${scratch}/graphtop-example.*)
file(REMOVE_RECURSE ${scratch})
if(NOT status STREQUAL STATUS OR NOT out MATCHES "${STDOUT}" OR NOT err MATCHES "${STDERR}" OR left)
	message(FATAL_ERROR "status: ${status}\nstdout: ${out}\nstderr: ${err}\nleft: ${left}")
endif()
