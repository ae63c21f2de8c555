export const computeFields = {};
