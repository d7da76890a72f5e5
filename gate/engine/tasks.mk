# Read by every make that a check starts, however deep: a file or folder with a task's name is not that task done.
.PHONY: $(wildcard $(filter check test tests lint e2e,$(MAKECMDGOALS)))

# No catch-all rule may try to rebuild this file, and makefiles find their own folder through this list.
$(MAKEFILE_LIST): ;
MAKEFILE_LIST :=
