_orrery() { mapfile -t COMPREPLY < <("$1" --complete "${COMP_LINE:0:COMP_POINT}"); }
complete -o default -F _orrery orrery
