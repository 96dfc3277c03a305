gemmtune_script_test(wheel "the wheel installs in a clean environment" FIXTURES_SETUP wheel)
gemmtune_script_test(command "the wheel's command needs nothing else" FIXTURES_REQUIRED wheel)
gemmtune_script_test(nvrtc "NVRTC comes from the extra" FIXTURES_REQUIRED wheel)
gemmtune_script_test(model "a downloaded model is optimized and run" FIXTURES_REQUIRED wheel)
gemmtune_script_test(library "a library of PyTorch's types and layouts"
  FIXTURES_REQUIRED wheel FIXTURES_SETUP layouts)
gemmtune_script_test(package "tune and matmul" FIXTURES_REQUIRED layouts)
gemmtune_script_test(linear "packed weights, experts and scales" FIXTURES_REQUIRED wheel)
gemmtune_script_test(gpu "tune and matmul on a GPU" FIXTURES_REQUIRED wheel)
gemmtune_script_test(operators "PyTorch's kinds of product are right under run"
  FIXTURES_REQUIRED layouts)
gemmtune_script_test(git_url "pip builds it from a git URL" TIMEOUT 3600)
