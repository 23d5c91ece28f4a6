// Keeps each thread's freed small blocks for its next allocations. A turn frees hundreds of one size, and
// glibc's own cache holds seven. Every block is malloc's, so any thread may free it, and by either means.

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "callgate/base/prefetch.h"

namespace {

constexpr std::size_t kStep = 32;
constexpr std::size_t kLargest = 2048;
constexpr std::size_t kMostKept = std::size_t{1} << 20U;

struct Block {
  Block* next;
};

struct Shelf {
  Block* first = nullptr;
  /// A thread keeps no more than it has taken, or it would hoard those that others allocate and it frees.
  std::size_t taken = 0;
};

struct Shelves {
  std::array<Shelf, (kLargest / kStep) + 1> all{};
  /// None before the thread has arranged to empty them, and none after it has.
  std::size_t room = 0;
  bool was_opened = false;
};
thread_local constinit Shelves shelves;

std::size_t shelf_for(std::size_t size) {
  return (size + kStep - 1) / kStep;
}

[[gnu::noinline]] void empty_shelves() {
  for (Shelf& collection : shelves.all) {
    while (collection.first != nullptr) std::free(std::exchange(collection.first, collection.first->next));
  }
  shelves.room = kMostKept;
}

struct Emptier {
  Emptier() { shelves.room = kMostKept; }
  Emptier(const Emptier&) = delete;
  Emptier& operator=(const Emptier&) = delete;
  ~Emptier() {
    empty_shelves();
    shelves.room = 0;
  }
};

[[gnu::noinline]] void* allocate(std::size_t size) {
  if (!std::exchange(shelves.was_opened, true)) thread_local const Emptier emptier;
  void* block = std::malloc(size <= kLargest ? std::max(shelf_for(size) * kStep, kStep) : size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

/// By default glibc gives memory back after each large message, and takes a page fault for every page of the
/// next.
[[gnu::constructor]] void keep_some_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 4 * kMebibyte);
}

}  // namespace

void* operator new(std::size_t size) {
  if (size > kLargest) return allocate(size);
  auto& [first, taken] = shelves.all[shelf_for(size)];
  ++taken;
  if (first == nullptr) return allocate(size);
  shelves.room += shelf_for(size) * kStep;
  callgate::prefetch(first->next, size);
  return std::exchange(first, first->next);
}

void operator delete(void* block) noexcept {
  std::free(block);
}

void operator delete(void* block, std::size_t size) noexcept {
  if (size == 0 || size > kLargest || shelves.room == 0 || block == nullptr ||
      shelves.all[shelf_for(size)].taken == 0) {
    std::free(block);
    return;
  }
  // What a burst has left must not crowd out the sizes in use now.
  if (shelves.room <= kLargest) empty_shelves();
  auto& [first, taken] = shelves.all[shelf_for(size)];
  --taken;
  shelves.room -= shelf_for(size) * kStep;
  first = new (block) Block{first};
}
