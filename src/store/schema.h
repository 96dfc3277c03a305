// The layout of results.db, for those in this folder that read and write it.
#pragma once

#include "store/results.h"

namespace gemmtune {

// Opens the file with all its tables. Throws InputError if the file is another program's, or newer.
Database openResultsFile(const std::filesystem::path& file, Access access);

std::string samplesText(const std::vector<double>& samples);
std::vector<double> samplesIn(const std::string& text);

// Writes a line for each shape: M, N, batch, K, and the three strides of each of A, B, C and D.
std::string shapesText(const std::vector<Shape>& shapes);

// These two read the finished run's records.
std::vector<UntunedSize> untunedIn(Database& database);
std::vector<SpaceSummary> spacesIn(Database& database);

}  // namespace gemmtune
