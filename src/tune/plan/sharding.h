#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "formats/config/config.h"

namespace gemmtune {

struct Shard {
  int index = 1;  // from 1
  int count = 1;

  // Parses I/N. Throws InputError.
  static Shard parse(std::string_view text);
};

// Leaves only this shard's sizes. Shards get about equal work, and every size goes to exactly one,
// whatever the device. Groups stay even if they are left empty, so that all shards give files and
// candidates the same names. Gives the sizes that each group lost.
std::map<const Group*, std::vector<Shape>> keepShard(Config& config, Shard shard);

}  // namespace gemmtune
