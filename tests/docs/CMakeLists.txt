gemmtune_script_test(quick "links, paths, flags, targets and the quick commands are right")
gemmtune_script_test(planted "each kind of stale page is caught")
gemmtune_script_test(tutorial "the tutorial works")
gemmtune_script_test(exhaustive "every command that needs no GPU works" TIMEOUT 1800)
