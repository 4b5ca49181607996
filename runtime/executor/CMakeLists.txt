find_package(Threads REQUIRED)

file(GLOB executor_sources CONFIGURE_DEPENDS *.c)
add_library(ex_executor STATIC ${executor_sources})
target_link_libraries(ex_executor
	PUBLIC gt_options graphtop_runtime Threads::Threads ${CMAKE_DL_LIBS})

# A plugin needs the enums of graphtop/runtime.h, but links neither it nor the executor.
add_library(ex_linear MODULE plugins/linear.c)
target_link_libraries(ex_linear PRIVATE gt_options)
target_include_directories(ex_linear
	PRIVATE $<TARGET_PROPERTY:graphtop_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(ex_linear PROPERTIES
	PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/graphtop)

file(GLOB example_sources CONFIGURE_DEPENDS example/*.c)
add_executable(graphtop-example ${example_sources})
target_link_libraries(graphtop-example PRIVATE ex_executor)
target_compile_definitions(graphtop-example PRIVATE
	GT_VERSION="${PROJECT_VERSION}" GT_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
add_dependencies(graphtop-example ex_linear)
add_dependencies(programs graphtop-example)

set_target_properties(graphtop-example PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS graphtop-example)
install(TARGETS ex_linear DESTINATION ${CMAKE_INSTALL_LIBDIR}/graphtop)
