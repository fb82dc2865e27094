#include "questions/image.hpp"
