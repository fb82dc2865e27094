complete --command orrery --arguments '(orrery --complete (commandline --current-process --cut-at-cursor))'
