include(ifma.cmake)
