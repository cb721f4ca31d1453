// Opening hours, for the weekdays and for single dates.

import { action, onConflict } from "./api.js";
import { find, longDate, make, refill, smallButton } from "./dom.js";
import { followSettings, renewSettings, saveSettings, settings, settingsForm } from "./settings.js";

const form = find("#special-day");

export function startHours() {
  settingsForm(find("#weekly-hours"), "The hours are saved.");
  form.addEventListener("submit", action(() => add(null)));
  followSettings(listDays);
}

async function add(seen) {
  const [date, hours] = [form.elements.date.value, form.elements.hours.value];
  const insist = smallButton("Replace them", action(async () => {
    await renewSettings();
    return add(settings.values.hours[date] ?? null);
  }));
  await saveSettings({ hours: { [date]: hours } }, { hours: { [date]: seen } }).catch(onConflict(insist));
  form.reset();
  return `${longDate(date)}: ${settings.values.hours[date]}.`;
}

function listDays() {
  form.elements.date.min = settings.today;
  const days = Object.entries(settings.values.hours).filter(([day]) => /^\d/.test(day) && day >= settings.today).sort();
  refill(find("#special-days"), days, () => days.map(dayRow));
}

function dayRow([date, hours]) {
  const click = action(async () => {
    await saveSettings({ hours: { [date]: null } }, { hours: { [date]: hours } });
    form.elements.date.value = date; // left in the form, so that one click adds it again
    form.elements.hours.value = hours;
    form.elements.date.focus();
    return `${longDate(date)} has its weekday’s hours again.`;
  });
  const remove = smallButton("Remove", click, `Remove ${longDate(date)}`);
  return make("li", {}, make("span", {}, longDate(date), make("small", {}, hours)), remove);
}
