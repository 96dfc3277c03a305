#include "measure/protocol.h"

#include <fmt/core.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "gemm/encoding.h"

namespace gemmtune {

using nlohmann::json;

// Both ends are one program, so enumerations may go by number.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Implementation, key, recipe, binaries, peer, algorithm)

std::string toLine(const Request& request) {
  return json::array({request.action, request.probes, request.implementation,
                      encode(request.subject), request.inputs, encode(request.demands),
                      request.sampleKind, request.reference})
      .dump();
}

Request requestFrom(std::string_view line) {
  const json fields = json::parse(line);
  return {
      fields.at(0).get<Request::Action>(), fields.at(1).get<std::string>(),
      fields.at(2).get<Implementation>(),  decode<Case>(fields.at(3).get<std::string>()),
      fields.at(4).get<CheckInputs>(),     decode<TimingDemands>(fields.at(5).get<std::string>()),
      fields.at(6).get<SampleKind>(),      fields.at(7).get<Implementation>()};
}

// The number goes as text, because JSON's numbers cannot be NaN or infinite.
std::string toLine(const Reply& reply) {
  return json::array({reply.outcome, reply.text, fmt::format("{}", reply.number)})
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

Reply replyFrom(std::string_view line) {
  const json fields = json::parse(line);
  return {fields.at(0).get<Reply::Outcome>(), fields.at(1).get<std::string>(),
          std::strtod(fields.at(2).get<std::string>().c_str(), nullptr)};
}

}  // namespace gemmtune
