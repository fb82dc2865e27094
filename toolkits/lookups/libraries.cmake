toolkit_module(lookups)
