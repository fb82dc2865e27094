find_library(gemmi_library gemmi_cpp REQUIRED)
toolkit_module(life/macromolecules ${gemmi_library})
