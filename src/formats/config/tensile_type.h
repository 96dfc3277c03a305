// Tensile's spellings, numbers and names for types.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/config/config.h"
#include "formats/yaml/node.h"

namespace gemmtune {

// One of Tensile's data types. A few name one type for A and another for B.
struct TensileType {
  DataType a = DataType::F32;
  DataType b = a;

  bool operator==(const TensileType&) const = default;
};

// Throws InputError unless the node holds a type's number or one of its spellings.
TensileType readTensileType(const yaml::Node& node, std::string_view key, Dialect dialect);

// Returns whether only the lite5 dialect has this spelling.
bool isLite5Spelling(std::string_view spelling);
// Returns whether it is one of lite5's 4- and 6-bit types, of which only DataTypeA takes any.
bool isBlockScaledSpelling(std::string_view spelling);

// Returns whether the dialect has this type.
bool isNameable(TensileType type, Dialect dialect);
// Both throw Error if the dialect lacks the type.
std::string_view lettersOf(TensileType type, Dialect dialect);
int numberOf(TensileType type, Dialect dialect);

// Returns the outputs that go with a data type and a compute type, in any dialect.
std::vector<DataType> outputsOf(DataType data, DataType compute);

// Returns the value of the DataType key: TF32 is fp32 there, and other keys say the rest.
TensileType dataTypeOf(const ProblemType& type);

// Returns a boolean, a number or a word, whichever the op's key takes.
std::variant<bool, int, const char*> valueOfKey(const EpilogueOp& op, const ProblemType& type);

// Returns Tensile's index for each direction of A or B, in memory order. M is 0, N is 1, K is the
// last.
std::vector<int> indicesOf(Operand operand, const ProblemType& type);

// Sorts the types, and drops duplicates.
DataTypeList inTensilesOrder(std::vector<DataType> types, Dialect dialect);

// Returns the bias types of a problem that lists none.
DataTypeList defaultBiasTypes(const ProblemType& type, Dialect dialect);

// Features that gemmtune refuses, but that still show in an operation's name.
struct RefusedFeatures {
  std::string indices;     // such as "Cij_Aikl_Blkj", if the operation is not a GEMM
  std::string narrowType;  // such as "F4", for which FNUZ fp8 stands in
  int sparse = 0;          // in A (1) or B (2)
  bool fp16AltImpl = false;
  bool fp16AltImplRound = false;
};

std::string operationName(const Problem& problem, const RefusedFeatures& refused, Dialect dialect);

}  // namespace gemmtune
