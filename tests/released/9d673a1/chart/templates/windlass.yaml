{{ include "windlass-0.1.0-1d2f6d/hooks" (set (fromJson `{}`) "chart" $) }}
