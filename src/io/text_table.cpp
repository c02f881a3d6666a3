#include "io/text_table.hpp"
