add_dependencies(quick_tests gemmtune)

gemmtune_script_test(passing "run passes on arguments, streams, signals and status" LABELS quick)
gemmtune_script_test(refusals "bad input is refused before the program runs" LABELS quick)
gemmtune_script_test(optimize "wins are served, and nothing is lost" FIXTURES_SETUP programs)
gemmtune_script_test(others "a verdict holds for its own vendor and threads alone"
  FIXTURES_REQUIRED programs)
gemmtune_script_test(invariant "every size of a batch-invariant weight is served"
  FIXTURES_REQUIRED programs)
gemmtune_script_test(allowed "wins under --allow serve no other program" FIXTURES_REQUIRED programs)
