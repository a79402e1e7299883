#include "auto/stand_ins.h"

#include "auto/problem.h"
#include "auto/specs.h"

OpSpec spec_for_spmv(bool is_square) {
    return spec_from((OpSpec){""}, is_square ? "cg" : "lsqr", "none");
}

OpSpec spec_for_least_room(void) {
    return with_restart(spec_from((OpSpec){""}, "gmres", "ilu"), SHORTEST_RESTART);
}

OpSpec spec_for_sizing(bool is_square, bool is_symmetric) {
    return spec_from((OpSpec){""}, !is_square ? "lsqr" : is_symmetric ? "cg" : "bicgstab", "jacobi");
}

OpSpec spec_for_bench(const Config *config) {
    return spec_from(config->tree, "cg", chooses_pc(config) ? "jacobi" : spec_get(&config->tree, "pc").text);
}
