const SHAPES = {
  approvals: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  limits: "M4.5 18a9 9 0 1 1 15 0M12 14l4-5",
  servers: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
  policy: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6",
  access: "M13 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM2.5 20a6.5 6.5 0 0 1 13 0M16 11l2 2 3.5-4",
  grants: "M12 15a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM11 11.5L19.5 3M16.5 6l3.5 3.5",
  stop: "M8.5 3h7L21 8.5v7L15.5 21h-7L3 15.5v-7zM8 12h8",
  bell: "M6 16v-6a6 6 0 0 1 12 0v6l2 2H4zM10 21h4",
  sun: "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  leave: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9 6l6 6-6 6",
};

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}
