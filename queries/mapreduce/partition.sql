-- Assign each record to a reducer. keys: all that must meet in one place.
SELECT *, hash($keys) % $reducers AS reducer FROM $parcel
