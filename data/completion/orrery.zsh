_orrery() { compadd -- ${(f)"$(orrery --complete "${words[1,CURRENT]}")"} || _files }
compdef _orrery orrery
