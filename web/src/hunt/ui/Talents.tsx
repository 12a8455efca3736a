import type { Hero } from "../api";
import { padlock } from "../art/props";
import { byId, catalog, type HeroClass } from "../catalog";
import { changeHero } from "../hero";
import { hero } from "../state";
import { counted, statsText } from "../words";
import { Act } from "./Act";
import { Picture } from "./parts";

export const freePoints = ({ talents, talentPoints }: Hero) =>
  Object.values(talents).reduce((left, rank) => left - rank, talentPoints);

export function Talents() {
  const { talents, talentPoints, level, class: classId } = hero.value!;
  const heroClass = byId(catalog.classes, classId);
  const free = freePoints(hero.value!);
  return (
    <div class="stack">
      <div class="row spread">
        <h3>{free ? `${counted(free, "point")} to spend` : "Level up to earn points"}</h3>
        <Act disabled={free === talentPoints} run={() => changeHero("talents", { talents: {} })}>
          Reset
        </Act>
      </div>
      <ul class="stack">
        {heroClass.talents.map(({ id, name, ranks, stats, level: needed }) => {
          const rank = talents[id] ?? 0;
          return (
            <li key={id} class="entry" data-locked={level < needed}>
              <div>
                <b>{name}</b>
                <small>{statsText(stats)} a rank</small>
                <span class="ranks" role="img" aria-label={`Rank ${rank} of ${ranks}`}>
                  {Array.from({ length: ranks }, (_, n) => (
                    <i key={n} data-on={n < rank} />
                  ))}
                </span>
              </div>
              {level < needed ? (
                <small class="lock">
                  <Picture art={padlock} width={16} />
                  Level {needed}
                </small>
              ) : (
                <Act
                  class="primary"
                  aria-label={`Learn ${name}`}
                  disabled={free < 1 || rank >= ranks}
                  run={() => changeHero("talents/learn", { talent: id })}
                >
                  +
                </Act>
              )}
            </li>
          );
        })}
      </ul>
      <h3>
        Skills <small>used by themselves</small>
      </h3>
      <Skills heroClass={heroClass} level={level} />
    </div>
  );
}

export function Skills({ heroClass, level }: { heroClass: HeroClass; level: number }) {
  return (
    <ul class="skills" style={{ "--tone": heroClass.colour }}>
      {heroClass.skills.map((skill) => (
        <li key={skill.name} data-locked={skill.level > level}>
          {skill.name}
          {skill.level > level && <small> Lv {skill.level}</small>}
        </li>
      ))}
    </ul>
  );
}
