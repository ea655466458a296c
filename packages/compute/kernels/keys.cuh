// What the sorts share. The program defines `Number`, the type to sort by, and `Payload`, which
// travels with it if `has_payload`.
#pragma once

using Key = Order<Number>::Key;

// Keys that ascend in the order that was asked for.
struct Direction {
  Key flip;
  INLINE Direction(bool is_descending) : flip(is_descending ? Order<Number>::last : 0) {}
  INLINE Key encode(Key bits) const { return Order<Number>::encode(bits) ^ flip; }
  INLINE Key decode(Key key) const { return Order<Number>::decode(key ^ flip); }
};

// With no payloads given, each is its index in the row.
INLINE Payload payload_at(const void* payloads, Index row_start, Index index) {
  return payloads ? ((const Payload*)payloads)[row_start + index] : Payload(index);
}
