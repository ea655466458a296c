#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace cudats {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

// Where an integer or a pointer is in a struct. A call's parameters make a struct of 8-byte words.
struct Place {
  uint32_t offset = 0;
  // 0 if there is no such field.
  uint8_t size = 0;
  // The field holds a pointer to the value.
  bool indirect = false;

  static constexpr Place Word(uint32_t offset) { return {offset, 8}; }

  explicit constexpr operator bool() const { return size != 0; }

  uint64_t Load(const char* record) const {
    uint64_t value = 0;
    Copy(&value, Locate(record));
    return value;
  }

  template <typename T = char>
  T* LoadPointer(const char* record) const {
    return reinterpret_cast<T*>(Load(record));
  }

  void Store(char* record, uint64_t value) const { Copy(Locate(record), &value); }

  void StorePointer(char* record, const void* pointer) const {
    Store(record, reinterpret_cast<uint64_t>(pointer));
  }

 private:
  // The common sizes are spelt out, so that each is one instruction and no call.
  void Copy(void* to, const void* from) const {
    size == 8   ? std::memcpy(to, from, 8)
    : size == 4 ? std::memcpy(to, from, 4)
                : std::memcpy(to, from, size);
  }

  char* Locate(const char* record) const {
    char* at = const_cast<char*>(record) + offset;
    if (indirect) std::memcpy(&at, record + offset, sizeof at);
    return at;
  }
};

}  // namespace cudats
