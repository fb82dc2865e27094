# RDKit's own CMake package would add compiler options, and the precompiled header would not fit.
toolkit_module(chemistry/molecules RDKitDepictor RDKitDescriptors RDKitDistGeomHelpers
  RDKitFingerprints RDKitForceFieldHelpers RDKitForceField RDKitSubstructMatch RDKitSmilesParse
  RDKitGraphMol RDKitDataStructs RDKitRDGeometryLib RDKitRDGeneral)
toolkit_module(chemistry/structure_drawing RDKitMolDraw2D RDKitSubstructMatch RDKitSmilesParse
  RDKitGraphMol RDKitRDGeometryLib RDKitRDGeneral)
toolkit_module(chemistry/xtb tblite)
foreach(name molecules structure_drawing xtb)
  target_include_directories(${name} SYSTEM PRIVATE
    ${ORRERY_PREFIX}/include/rdkit ${ORRERY_PREFIX}/include/cairo)
  target_link_directories(${name} PRIVATE ${ORRERY_PREFIX}/lib)
endforeach()
