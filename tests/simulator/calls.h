// What a simulated kernel asks of the program that loaded it.
#pragma once

extern "C" {

// Runs `lane` once for each lane of a group.
void gemmtune_simulate_group(int lanes, int wave, int sharedBytes,
                             void (*lane)(void* context, int number), void* context);

// These are for a lane to call.
void gemmtune_simulate_barrier();
char* gemmtune_simulate_shared();
int gemmtune_simulate_lane();  // within its wave
void gemmtune_simulate_copy(void* shared, const void* global, int bytes);
void gemmtune_simulate_commit();
void gemmtune_simulate_await(int pendingSets);
// Waits for the wave's lanes. `exchange` is then called once, with what each gave as `own`.
void gemmtune_simulate_warp(void* own, void (*exchange)(void* const* lanes));
// One of matrixUnitInstructions(), on the lane's registers.
void gemmtune_simulate_matrix(int instruction, const void* a, const void* b, void* sums);
// Abandons the group.
[[noreturn]] void gemmtune_simulate_fault(const char* what);
}
