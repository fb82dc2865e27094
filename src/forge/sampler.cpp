#include "forge/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "forge/numbers.hpp"

namespace orrery::forge {
namespace {

using Source = Repertoire::Source;
using Place = std::array<std::size_t, 2>;  // a part, and one of its slots

constexpr double epsilon = 0.1;
constexpr double stays_on_topic = 0.75;
constexpr int sources_a_slot = 3;
constexpr int draws_a_source = 5;
constexpr int most_draws = 200;

// Bounds on |d ln answer / d ln value| for a linked value. A value that is off by a factor of two
// then fails the grader's 5%, and one rounded to four digits costs under 1%.
constexpr double least_elasticity = 0.1;
constexpr double most_elasticity = 15;
constexpr double tolerance = 0.05;
constexpr double nudge = 0.002;

Json as_json(double number) {
  const bool whole = number == std::round(number) && std::abs(number) < 1e9;
  return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json draw(const Slot& slot, Dice& dice) {
  if (!slot.choices.empty()) return dice.pick(slot.choices);
  const auto [low, high] = slot.range.value();
  if (slot.whole) {
    return as_json(std::ceil(low) +
                   std::floor(dice.unit() * (std::floor(high) - std::ceil(low) + 1)));
  }
  if (low == high) return as_json(low);
  const bool wide = low > 0 && high > 10 * low;
  const double value =
      wide ? low * std::pow(high / low, dice.unit()) : std::lerp(low, high, dice.unit());
  const int digits =
      2 + static_cast<int>(std::ceil(std::log10(std::abs(value) / (high - low) + 1e-9)));
  return as_json(std::clamp(rounded(value, std::max(digits, 3)), low, high));
}

bool is_shared(const Scene& scene) {
  return scene.discipline == "maths" || scene.discipline == "general";
}

class Sampler {
 public:
  Sampler(const Repertoire& repertoire, std::size_t most_parts, Dice& dice, Instance& tools)
      : repertoire_(repertoire), most_parts_(most_parts), dice_(dice), tools_(tools) {}

  // Appends a part and those that it must be linked to, and runs them.
  std::expected<void, std::string> add(Program& program, const Scene& scene) {
    if (++draws_ > most_draws) return std::unexpected("too many draws failed");
    const auto part = program.parts.size();
    const auto slots = scene.slots.size();
    program.parts.push_back(
        {&scene, std::vector<Json>(slots), std::vector<std::optional<Link>>(slots)});
    if (auto drawn = draw_values(program.parts[part]); !drawn) return drawn;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (scene.slots[slot].source == Slot::Source::Linked && !attach(program, part, slot)) {
        return std::unexpected("nothing fitted its " + scene.slots[slot].name);
      }
    }
    return run_part(program, part, tools_);
  }

  void grow(Program& program) {
    std::vector<Place> open;
    for (std::size_t seen = 0; program.parts.size() < most_parts_;) {
      for (; seen < program.parts.size(); ++seen) {
        const Part& part = program.parts[seen];
        for (std::size_t slot = 0; slot < part.links.size(); ++slot) {
          if (!part.links[slot] && !repertoire_[*part.scene].sources[slot].empty()) {
            open.push_back({seen, slot});
          }
        }
      }
      if (open.empty()) return;
      std::swap(open[dice_.below(open.size())], open.back());
      const auto [part, slot] = open.back();
      open.pop_back();
      if (!weighs_well(program, part, slot)) continue;
      for (int attempt = 0; attempt < 3; ++attempt) {
        Program grown = program;
        if (!attach(grown, part, slot)) break;
        if (!run_from(grown, part, tools_, true) || !weighs_well(grown, part, slot)) continue;
        program = std::move(grown);
        break;
      }
    }
  }

  bool is_sound(const Program& program) {
    const auto own = [&](const Part& part) { return is_at_home(program, *part.scene); };
    if (2 * std::ranges::count_if(program.parts, own) <= std::ssize(program.parts)) return false;
    elasticities_.clear();
    for (std::size_t part = 0; part < program.parts.size(); ++part) {
      const Part& current = program.parts[part];
      for (std::size_t slot = 0; slot < current.links.size(); ++slot) {
        if (!current.links[slot]) continue;
        const bool is_number = current.values[slot].is_number();
        if (is_number ? !weighs_well(program, part, slot) : can_be_skipped(program, part, slot))
          return false;
      }
      const bool is_source =
          part > 0 && std::ranges::none_of(current.links, &std::optional<Link>::has_value);
      if (!is_source) continue;
      // A lone number has been weighed already.
      const auto fed = takers(program, part);
      if ((fed.size() > 1 || !is_continuous(program, fed[0])) && !values_matter(program, part))
        return false;
    }
    return true;
  }

 private:
  static bool is_at_home(const Program& program, const Scene& scene) {
    return is_shared(scene) || scene.discipline == program.parts[0].scene->discipline;
  }

  std::expected<void, std::string> draw_values(Part& part) {
    const Scene& scene = *part.scene;
    for (std::size_t index = 0; index < scene.slots.size(); ++index) {
      const Slot& slot = scene.slots[index];
      if (slot.source == Slot::Source::Linked || part.links[index]) continue;
      if (slot.formula.empty()) {
        part.values[index] = draw(slot, dice_);
        continue;
      }
      const auto formula = fill_slots(slot.formula, [&](auto name, auto member) {
        return "(" + as_text(member_of(part.values[scene.slot_named(name)], member)) + ")";
      });
      const auto result = tools_.call("evaluate_expression", JsonObject{{"expression", formula}});
      const auto value = number_at(result.value, "/value");
      if (!value) return std::unexpected(result.text);
      part.values[index] = as_json(rounded(*value, 4));
    }
    return {};
  }

  // A part of that scene that `consumer` can share with others without making a cycle. An object
  // is made afresh, or two molecules that are to be compared would always be the same one.
  static std::optional<std::size_t> reusable(const Program& program, const Scene& scene,
                                             std::size_t consumer, const Slot& slot) {
    if (!slot.range) return {};
    for (std::size_t part = 0; part < program.parts.size(); ++part) {
      const auto from_it = [&](const auto& link) { return link && link->part == part; };
      if (program.parts[part].scene == &scene && !program.feeds(consumer, part) &&
          std::ranges::none_of(program.parts[consumer].links, from_it)) {
        return part;
      }
    }
    return {};
  }

  bool is_allowed(const Program& program, std::size_t part, const Slot& slot,
                  const Scene& scene) const {
    if (reusable(program, scene, part, slot)) return true;
    if (program.parts.size() + repertoire_[scene].least_parts > most_parts_) return false;
    const auto is_foreign = [&](const Part& other) { return !is_at_home(program, *other.scene); };
    const std::size_t foreign = std::ranges::count_if(program.parts, is_foreign);
    if (!is_at_home(program, scene) && slot.range && 2 * (foreign + 1) >= most_parts_) return false;
    const auto has_figure = [](const Part& other) { return other.scene->figure.tool != nullptr; };
    if (scene.figure.tool && std::ranges::any_of(program.parts, has_figure)) return false;
    const auto copies = std::ranges::count(program.parts, &scene, &Part::scene);
    // Two molecules may be made alike. A number sent back through the same tool undoes its work.
    if (!slot.range) return copies < 2;
    return copies == 0 && scene.call.tool != program.parts[part].scene->call.tool;
  }

  std::optional<Source> choose(const Program& program, std::size_t part, std::size_t slot) {
    const Scene& consumer = *program.parts[part].scene;
    std::vector<Source> sources = repertoire_[consumer].sources[slot];
    std::erase_if(sources, [&](const Source& source) {
      return !is_allowed(program, part, consumer.slots[slot], *source.scene);
    });
    if (sources.empty()) return {};
    if (dice_.chance(epsilon)) return dice_.pick(sources);
    const auto prefer = [&](const auto& suits) {
      const auto unsuited = [&](const Source& source) { return !suits(*source.scene); };
      if (!std::ranges::all_of(sources, unsuited)) std::erase_if(sources, unsuited);
    };
    const auto room = std::min<std::size_t>(most_parts_ - program.parts.size(), 3);
    prefer([&](const Scene& scene) { return is_at_home(program, scene); });
    if (dice_.chance(stays_on_topic)) {
      prefer([&](const Scene& scene) { return scene.topic == consumer.topic; });
      prefer(
          [&](const Scene& scene) { return scene.call.tool->stage <= consumer.call.tool->stage; });
    }
    if (room == 3) prefer([&](const Scene& scene) { return repertoire_[scene].most_parts > 1; });
    return dice_.pick(sources);
  }

  // Links a slot to a part that gives it a realistic value. It does not run the slot's own part.
  bool attach(Program& program, std::size_t part, std::size_t index) {
    const Slot& slot = program.parts[part].scene->slots[index];
    const auto size = program.parts.size();
    for (int choice = 0; choice < sources_a_slot; ++choice) {
      const auto source = choose(program, part, index);
      if (!source) break;
      const auto shared = reusable(program, *source->scene, part, slot);
      const Link link{shared.value_or(size), source->find};
      for (int attempt = 0; attempt < (shared ? 1 : draws_a_source); ++attempt) {
        // Linked first, so that the new part's own sources can be tested for cycles.
        program.parts[part].links[index] = link;
        auto value =
            shared || add(program, *source->scene) ? program.value_for(slot, link) : std::nullopt;
        if (value && is_realistic(slot, *value) &&
            !std::ranges::contains(program.parts[part].values, *value)) {
          program.parts[part].values[index] = std::move(*value);
          return true;
        }
        program.parts[part].links[index].reset();
        program.parts.resize(size);
      }
    }
    return false;
  }

  static std::vector<Place> takers(const Program& program, std::size_t source) {
    std::vector<Place> places;
    for (std::size_t part = 0; part < program.parts.size(); ++part) {
      for (const auto& [slot, link] : std::views::enumerate(program.parts[part].links)) {
        if (link && link->part == source) places.push_back({part, static_cast<std::size_t>(slot)});
      }
    }
    return places;
  }

  static bool is_continuous(const Program& program, Place place) {
    const auto [part, slot] = place;
    return program.parts[part].values[slot].is_number() &&
           !program.parts[part].scene->slots[slot].whole;
  }

  // d ln answer / d ln value, or NaN. By the chain rule it costs one call, given the elasticities
  // of the slots that the part feeds; only through objects and counts is the rest run again.
  double elasticity(const Program& program, Place place) {
    const auto [part, slot] = place;
    const auto change = [](std::optional<double> after, double before) {
      return (after.value_or(NAN) / before - 1) / nudge;
    };
    const Json value = program.parts[part].values[slot].to_number<double>() * (1 + nudge);
    const auto fed = takers(program, part);
    const auto passes_on = [&](Place taker) { return is_continuous(program, taker); };
    if (part == 0 || !std::ranges::all_of(fed, passes_on)) {
      return elasticities_[place] = change(answer_with(program, part, slot, value, tools_),
                                           program.number(program.goal()).value());
    }
    Program nudged = program;
    nudged.parts[part].values[slot] = value;
    double sum = run_part(nudged, part, tools_, false) ? 0 : NAN;
    for (const Place& taker : fed) {
      const Part& next = program.parts[taker[0]];
      const auto after =
          nudged.value_for(next.scene->slots[taker[1]], next.links[taker[1]].value());
      const auto known = elasticities_.find(taker);
      sum += change(after ? number_at(*after, "") : std::nullopt,
                    next.values[taker[1]].to_number<double>()) *
             (known == elasticities_.end() ? elasticity(program, taker) : known->second);
    }
    return elasticities_[place] = sum;
  }

  // Objects pass; can_be_skipped is their test.
  bool weighs_well(const Program& program, std::size_t part, std::size_t slot) {
    const Json& value = program.parts[part].values[slot];
    if (!value.is_number()) return true;
    if (is_continuous(program, {part, slot})) {
      const double size = std::abs(elasticity(program, {part, slot}));
      return size >= least_elasticity && size <= most_elasticity;
    }
    const auto other =
        answer_with(program, part, slot, as_json(value.to_number<double>() + 1), tools_);
    return other && changes_answer(program, other);
  }

  static bool changes_answer(const Program& program, std::optional<double> other) {
    return !other || !is_near(*other, program.number(program.goal()).value(), tolerance);
  }

  // Whether the object that went into the part behind this link would serve as well as its result.
  bool can_be_skipped(const Program& program, std::size_t part, std::size_t slot) {
    const Link link = program.parts[part].links[slot].value();
    const Part& maker = program.parts[link.part];
    for (std::size_t input = 0; input < maker.values.size(); ++input) {
      if (maker.links[input] && maker.scene->slots[input].type == program.find(link).type) {
        return !changes_answer(program,
                               answer_with(program, part, slot, maker.values[input], tools_));
      }
    }
    return false;
  }

  // For a part whose values are all stated. Its object may be beside the point, or its results may
  // cancel further on.
  bool values_matter(const Program& program, std::size_t part) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      Program other = program;
      if (!draw_values(other.parts[part]) || !run_from(other, part, tools_, false)) continue;
      if (changes_answer(program, other.number(other.goal()))) return true;
    }
    return program.parts[part].values.empty();
  }

  const Repertoire& repertoire_;
  const std::size_t most_parts_;
  Dice& dice_;
  Instance& tools_;
  int draws_ = 0;
  // As last found. They drift as the program grows, so is_sound finds them afresh.
  std::map<Place, double> elasticities_;
};

}  // namespace

std::expected<Program, std::string> start_program(const Repertoire& repertoire, const Scene& goal,
                                                  std::size_t most_parts, Dice& dice,
                                                  Instance& tools) {
  Program program;
  return Sampler(repertoire, most_parts, dice, tools).add(program, goal).transform([&] {
    return std::move(program);
  });
}

std::optional<Program> sample_program(const Repertoire& repertoire, const Scene& goal,
                                      std::size_t least_parts, std::size_t wanted_parts, Dice& dice,
                                      Instance& tools) {
  Sampler sampler(repertoire, wanted_parts, dice, tools);
  Program program{.asked = dice.pick(repertoire[goal].askable)};
  if (!sampler.add(program, goal) || !program.number(program.goal())) return {};
  sampler.grow(program);
  const auto size = program.parts.size();
  if (size < least_parts || size > wanted_parts || !sampler.is_sound(program)) return {};
  return program;
}

}  // namespace orrery::forge
