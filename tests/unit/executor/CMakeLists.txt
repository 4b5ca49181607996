# An object library, so that its recording gt_rt_ functions always replace the shared library's.
add_library(ex_test_support OBJECT support.c)
target_link_libraries(ex_test_support PUBLIC ex_executor PkgConfig::CMOCKA)

foreach(topic registry resources scheduling transfer)
	add_executable(test_executor_${topic} test_${topic}.c)
	target_link_libraries(test_executor_${topic} PRIVATE ex_test_support)
	add_test(NAME executor-${topic} COMMAND test_executor_${topic})
	set_tests_properties(executor-${topic} PROPERTIES TIMEOUT 60)
endforeach()
target_compile_definitions(test_executor_registry PRIVATE LINEAR_PLUGIN="$<TARGET_FILE:ex_linear>")
add_dependencies(test_executor_registry ex_linear)

function(ex_example_test name options status stdout stderr)
	add_test(NAME executor-example-${name} COMMAND ${CMAKE_COMMAND}
		-DPROGRAM=$<TARGET_FILE:graphtop-example> "-DOPTIONS=${options}" -DSTATUS=${status}
		"-DSTDOUT=${stdout}" "-DSTDERR=${stderr}"
		-P ${CMAKE_CURRENT_SOURCE_DIR}/run_example.cmake)
endfunction()

set(ready [=[^READY {"ps":[0-9]+,"worker0":[0-9]+,"worker1":[0-9]+}]=])
set(tiny_loss "loss [0-9.]+e-(0[6-9]|[1-9][0-9])")
set(no_value "Retval.0. does not have value")
ex_example_test(converges "" 0 "${ready}.*converged at step [0-9]+: ${tiny_loss}" "^$")
ex_example_test(steps "--steps 1000" 0 "${ready}.*stopped at step 1000: ${tiny_loss}" "^$")
ex_example_test(one-step "--steps 1 --pause-ms 1" 0 "${ready}.*stopped at step 1:" "^$")
ex_example_test(dead-fetch "--fault dead-fetch" 1 "${ready}.*step 0" "${no_value}")
ex_example_test(lost-wakeup "--fault lost-wakeup" 1 "${ready}.*step 0" "${no_value}")
ex_example_test(missing-kernel "--fault missing-kernel" 1 "${ready}" "No kernel.*LinearResiduals")
ex_example_test(bad-plugin "--plugin ./absent.so" 1 "^$" "cannot load a plugin")
ex_example_test(bad-fault "--fault none" 2 "^$" "no fault called")
ex_example_test(bad-number "--steps 0" 2 "^$" "--steps needs a number")
ex_example_test(version "--version" 0 "^graphtop-example ${PROJECT_VERSION}" "^$")

# All that the thread sanitizer is run on.
add_custom_target(threaded-tests DEPENDS test_runtime graphtop-example ex_linear test_executor_registry
	test_executor_resources test_executor_scheduling test_executor_transfer)
