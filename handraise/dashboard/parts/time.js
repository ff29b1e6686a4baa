// Times that keep themselves current.

import { h } from "../lib/dom.js";
import { day, duration, moment, NONE, secondsUntil } from "../lib/format.js";

const SOON = 15 * 60;

function update(element) {
  const seconds = secondsUntil(element.dateTime);
  let text;
  if (element.classList.contains("left")) {
    text = seconds > 0 ? `${duration(seconds, seconds < 300 || seconds > 3600 ? 2 : 1)} left` : "Time is up";
    element.classList.toggle("soon", seconds < SOON);
  } else if (seconds < -7 * 86400) text = day(element.dateTime);
  else text = seconds > -60 ? "just now" : `${duration(-seconds, 1)} ago`;
  if (element.textContent !== text) element.textContent = text;
  return element;
}

setInterval(() => document.hidden || document.querySelectorAll("time.ticks").forEach(update), 1000);

const ticking = (classes, time) => update(h(`time.ticks${classes}`, { datetime: time, title: moment(time) }));

export const ago = (time) => (time ? ticking("", time) : NONE);
export const timeLeft = (time) => (time ? ticking(".left", time) : h("span.left", "No deadline"));
