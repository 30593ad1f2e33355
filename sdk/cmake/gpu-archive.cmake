# What the GPU archive holds beside the Python package, whose folder is the prefix. See docs/gpu.md.
opdock_install_binary(opcases ../opcases)
foreach(package IN ITEMS check/python/opcases bench/opbench gpucheck)
  install(DIRECTORY tools/${package} DESTINATION .. FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
endforeach()
install(PROGRAMS tools/gpucheck/run DESTINATION ..)
