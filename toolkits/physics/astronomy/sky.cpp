#include <chrono>
#include <cmath>
#include <cstdio>

#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "toolkits/physics/astronomy/nominal.hpp"

// Angles are in degrees.
namespace orrery::toolkits::astronomy {
namespace {

using namespace constants;

double sine(double angle) { return std::sin(angle * radians_per_degree); }
double cosine(double angle) { return std::cos(angle * radians_per_degree); }
double angle_of(double y, double x) { return std::atan2(y, x) / radians_per_degree; }
double wrapped(double angle) { return angle - 360 * std::floor(angle / 360); }

struct Direction {
  double longitude, latitude;

  // In the frame whose pole is `pole`, and in which the present pole has the longitude `node`.
  Direction seen_from(Direction pole, double node) const {
    const double apart = longitude - pole.longitude, y = cosine(latitude) * sine(apart);
    const double x = sine(latitude) * cosine(pole.latitude) -
                     cosine(latitude) * sine(pole.latitude) * cosine(apart);
    const double z = sine(latitude) * sine(pole.latitude) +
                     cosine(latitude) * cosine(pole.latitude) * cosine(apart);
    return {wrapped(node - angle_of(y, x)), angle_of(z, std::hypot(x, y))};
  }
};

double days_since_j2000(const std::string& text) {
  int year = 0, length = 0;
  unsigned month = 0, day = 0, hour = 0, minute = 0;
  double second = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out overflow
  std::sscanf(text.c_str(), "%4d-%2u-%2u%*1[T ]%2u:%2u%n:%9lf%n", &year, &month, &day, &hour,
              &minute, &length, &second, &length);
  using namespace std::chrono;
  const auto date = std::chrono::year(year) / static_cast<int>(month) / static_cast<int>(day);
  require(length > 0 && std::ranges::contains(std::array{"", "Z", "+00:00"}, text.substr(length)) &&
              date.ok() && hour < 24 && minute < 60 && second >= 0 && second < 61,
          "\"{}\" is no UTC time such as 2024-03-20T22:30:00", clip(text, 40));
  require(year >= 1800 && year <= 2200, "the year must be from 1800 to 2200");
  return static_cast<double>((sys_days(date) - sys_days(2000y / 1 / 1)).count()) - 0.5 +
         (hour * 3600 + minute * 60 + second) / seconds_per_day;
}

// To the mean equator of date (IAU 1976; Lieske et al., Astron. Astrophys. 58, 1).
Direction precessed(Direction j2000, double days) {
  const double t = days / 36525;
  const double zeta = t * (2306.2181 + t * 0.30188) / 3600,
               z = t * (2306.2181 + t * 1.09468) / 3600;
  return j2000.seen_from({-zeta, 90 - t * (2004.3109 - t * 0.42665) / 3600}, 180 + z);
}

std::tuple<double, double, double, Given, Given, Given, Given, Given> target_visibility(
    double declination, double latitude, double limit, Given ascension, Given longitude,
    const std::optional<std::string>& time) {
  require(!time == !ascension && !time == !longitude,
          "give time, right_ascension and longitude together");
  Given altitude, azimuth, airmass, hour_angle, sidereal;
  if (time) {
    const double days = days_since_j2000(*time);
    const auto target = precessed({*ascension, declination}, days);
    // Greenwich mean sidereal time (IAU 1982), with UTC for UT1.
    const double zenith = wrapped(280.46061837 + 360.98564736629 * days +
                                  0.000387933 * std::pow(days / 36525, 2) + *longitude);
    const auto local = target.seen_from({zenith, latitude}, 0);
    declination = target.latitude;
    altitude = local.latitude;
    azimuth = wrapped(-local.longitude);
    if (local.latitude >= 10) airmass = 1 / sine(local.latitude);
    hour_angle = std::remainder(zenith - target.longitude, 360) / 15;
    sidereal = zenith / 15;
  }
  const double setting =
      (sine(limit) - sine(latitude) * sine(declination)) / (cosine(latitude) * cosine(declination));
  return {90 - std::abs(latitude - declination),
          std::abs(latitude + declination) - 90,
          2 * std::acos(std::clamp(setting, -1.0, 1.0)) / radians_per_degree * 24 / 360.98564736629,
          altitude,
          azimuth,
          airmass,
          hour_angle,
          sidereal};
}

constexpr std::string_view to_the_poles = R"({"minimum": -90, "maximum": 90})",
                           one_turn = R"({"minimum": -360, "maximum": 360})";

const Declare visibility_tool(
    target_visibility,
    {.name = "target_visibility",
     .discipline = "physics",
     .description =
         "Whether a star can be seen from an observatory: its highest and lowest altitude and the "
         "hours a day that it spends above a limit, daylight or not. At a time, also its altitude, "
         "azimuth (east of north), airmass (sec z, above 10°), hour angle and the local sidereal "
         "time, to 0.02°, with precession from J2000 and no refraction.",
     .inputs = {{"declination", "declination", "deg", "", to_the_poles},
                {"latitude", "observer_latitude", "deg", "", to_the_poles},
                {"minimum_altitude", "sky_altitude", "deg", "",
                 R"({"default": 0, "minimum": -90, "maximum": 90})"},
                {"right_ascension", "right_ascension", "deg", "15° for each hour.", one_turn},
                {"longitude", "observer_longitude", "deg", "East is positive.", one_turn},
                {"time", "utc_time", "", "UTC, as 2024-03-20T22:30:00."}},
     .outputs = {{"highest_altitude", "sky_altitude", "deg"},
                 {"lowest_altitude", "sky_altitude", "deg"},
                 {"time_above_limit", "sky_time", "h"},
                 {"altitude", "sky_altitude", "deg"},
                 {"azimuth", "sky_azimuth", "deg"},
                 {"airmass", "airmass"},
                 {"hour_angle", "sky_time", "h"},
                 {"sidereal_time", "sky_time", "h"}},
     .example =
         R"({"declination": -16.716, "latitude": -24.627, "right_ascension": 101.287, "longitude": -70.404, "time": "2024-01-15T03:00:00"})"});

std::tuple<double, double, double, double, Given> sky_coordinates(double ascension,
                                                                  double declination,
                                                                  Given other_ascension,
                                                                  Given other_declination) {
  require(!other_ascension == !other_declination, "give both of the other object's coordinates");
  const Direction target{ascension, declination};
  // The Hipparcos catalogue's galactic pole and obliquity (ESA SP-1200, section 1.5.3).
  const auto galactic = target.seen_from({192.85948, 27.12825}, 122.93192);
  const auto ecliptic = target.seen_from({270, 90 - 23.4392911}, 90);
  return {galactic.longitude, galactic.latitude, ecliptic.longitude, ecliptic.latitude,
          other_ascension.transform([&](double other) {
            return 90 - target.seen_from({other, *other_declination}, 0).latitude;
          })};
}

const Declare coordinates_tool(
    sky_coordinates,
    {.name = "sky_coordinates",
     .discipline = "physics",
     .description = "Galactic and ecliptic coordinates from J2000 equatorial ones, and the angular "
                    "separation from another object.",
     .inputs = {{"right_ascension", "right_ascension", "deg", "15° for each hour.", one_turn},
                {"declination", "declination", "deg", "", to_the_poles},
                {"other_right_ascension", "right_ascension", "deg", "", one_turn},
                {"other_declination", "declination", "deg", "", to_the_poles}},
     .outputs = {{"galactic_longitude", "sky_longitude", "deg"},
                 {"galactic_latitude", "sky_latitude", "deg"},
                 {"ecliptic_longitude", "sky_longitude", "deg"},
                 {"ecliptic_latitude", "sky_latitude", "deg"},
                 {"separation", "sky_separation", "deg"}},
     .example =
         R"({"right_ascension": 101.287, "declination": -16.716, "other_right_ascension": 88.793, "other_declination": 7.407})"});

}  // namespace
}  // namespace orrery::toolkits::astronomy
